package dev.hotbay.internal.cli;

import dev.hotbay.collective.Collectives;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.internal.container.Container;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option of the commands that work on one device. */
final class DeviceOption {
    @Option(
            names = "--device",
            paramLabel = "ID",
            description = "A device that 'hotbay devices' lists, such as cuda:0.")
    @Nullable
    String id;

    /** Refuses a device that is named but absent. */
    void check(Container container) {
        if (id != null) {
            named(container, id);
        }
    }

    /** The device named, else the default one. Local ranks then spread over the devices of its kind. */
    Device choose(Container container, StartOptions start) {
        Devices devices = container.service(Devices.class);
        if (id != null) {
            return named(container, id);
        }
        String emulated = start.given.containsKey("device.preferred")
                ? null
                : start.emulatedKind().orElse(null);
        Device first = emulated == null ? devices.preferred() : devices.get(emulated + ":0");
        if (first.isHost()) {
            return first; // All ranks share the host.
        }
        int rank = container.service(Collectives.class).localRank();
        if (emulated == null) {
            return devices.preferred(rank);
        }
        List<Device> alike = devices.list().stream()
                .filter(device -> device.kind().equals(emulated))
                .toList();
        return alike.get(rank % alike.size());
    }

    private static Device named(Container container, String id) {
        try {
            return container.service(Devices.class).get(id);
        } catch (UnavailableException | IllegalArgumentException e) {
            throw new BadInputException(e);
        }
    }
}
