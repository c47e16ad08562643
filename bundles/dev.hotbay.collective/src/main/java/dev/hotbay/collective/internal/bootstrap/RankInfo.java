package dev.hotbay.collective.internal.bootstrap;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.device.Device;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What a rank tells the others, so that each of them makes the same choice of transport.
 *
 * @param machine equal for ranks that can share memory
 * @param process the namespace of its process id, and that id
 * @param accelerator equal for ranks of one machine that use the same device
 * @param providers for each provider that could concern this rank, why it cannot serve; empty if it can
 */
record RankInfo(
        int size,
        String machine,
        String process,
        String deviceKind,
        String accelerator,
        String requiredTransport,
        boolean mayFallBack,
        boolean checksAgreement,
        Map<String, String> providers) {
    static final String HOST = "host";

    private static final int FIXED_FIELDS = 8;

    /**
     * Describes this rank.
     *
     * @param metInFolder ranks that met in a folder and run on one kernel share files, whatever their containers; of
     *     others that is assumed only if they also have one host name and one network
     */
    static RankInfo of(
            int size, Device device, CollectiveSettings settings, Map<String, String> providers, boolean metInFolder) {
        String machine = system("sys/kernel/random/boot_id")
                + (metInFolder ? "" : system("sys/kernel/hostname") + system("self/ns/net"));
        return new RankInfo(
                size,
                machine,
                system("self/ns/pid") + " " + ProcessHandle.current().pid(),
                kindOf(device),
                identity(device),
                settings.transport(),
                settings.fallback(),
                settings.checkAgreement(),
                providers);
    }

    static String kindOf(Device device) {
        return device.isHost() ? HOST : device.kind();
    }

    static RankInfo decode(String text) {
        List<String> fields = Rendezvous.split(text);
        Map<String, String> providers = new TreeMap<>();
        for (int i = FIXED_FIELDS; i < fields.size(); i += 2) {
            providers.put(fields.get(i), fields.get(i + 1));
        }
        return new RankInfo(
                Integer.parseInt(fields.get(0)),
                fields.get(1),
                fields.get(2),
                fields.get(3),
                fields.get(4),
                fields.get(5),
                Boolean.parseBoolean(fields.get(6)),
                Boolean.parseBoolean(fields.get(7)),
                providers);
    }

    /** The id of that rank's process, if it means the same to this rank. */
    OptionalLong processIdOf(RankInfo other) {
        String namespace = process.substring(0, process.indexOf(' ') + 1);
        return machine.equals(other.machine) && other.process.startsWith(namespace)
                ? OptionalLong.of(Long.parseLong(other.process.substring(namespace.length())))
                : OptionalLong.empty();
    }

    String encode() {
        List<String> fields = new ArrayList<>();
        Stream.of(size, machine, process, deviceKind, accelerator, requiredTransport, mayFallBack, checksAgreement)
                .forEach(field -> fields.add(field.toString()));
        providers.forEach((name, obstacle) -> fields.addAll(List.of(name, obstacle)));
        return Rendezvous.join(fields);
    }

    /** Without a UUID, an ordinal counts among the devices that the environment leaves visible. */
    private static String identity(Device device) {
        String uuid = device.properties().get("uuid");
        if (uuid != null) {
            return uuid;
        }
        Map<String, String> visible = new TreeMap<>(System.getenv());
        visible.keySet().removeIf(name -> !name.endsWith("_VISIBLE_DEVICES"));
        return device.id() + visible;
    }

    private static String system(String entry) {
        Path file = Path.of("/proc", entry);
        try {
            return Files.isSymbolicLink(file) ? Files.readSymbolicLink(file).toString() : Files.readString(file);
        } catch (NoSuchFileException | AccessDeniedException e) {
            return "";
        } catch (IOException e) {
            // Going on would place this rank on a machine of its own.
            throw new CollectiveException(
                    "Cannot form a communicator: " + e.getMessage() + ". Put that right, and try again.", e);
        }
    }
}
