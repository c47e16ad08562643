package dev.hotbay.internal.cli;

import dev.hotbay.internal.container.BundleFile;
import dev.hotbay.internal.container.Container;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The options that decide what the framework starts with. */
final class StartOptions {
    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A setting, such as pinned.max_bytes=2GiB.")
    Map<String, String> given = new LinkedHashMap<>();

    @Option(names = "--emulate", paramLabel = "VENDOR", description = "In a checkout: cuda, rocm or ascend, emulated.")
    List<Emulation> emulated = new ArrayList<>();

    @Option(names = "--bundle", paramLabel = "JAR", description = "Installs another bundle, such as your own driver.")
    List<Path> bundles = new ArrayList<>();

    /** Reads a bundle that the user named. */
    static BundleFile bundle(Path jar) {
        BadInputException.requireFile(jar);
        try {
            return BundleFile.of(jar);
        } catch (IllegalArgumentException e) {
            throw new BadInputException(e);
        }
    }

    Map<String, String> settings() {
        Map<String, String> settings = new LinkedHashMap<>();
        emulated.forEach(vendor -> settings.putAll(vendor.settings()));
        settings.putAll(given);
        return settings;
    }

    /** The kind of device that the user asked to emulate first. */
    Optional<String> emulatedKind() {
        return emulated.stream().findFirst().map(Emulation::kind);
    }

    /** What follows the name of a device of this kind, so that nobody takes an emulator for hardware. */
    String label(String kind) {
        return emulated.stream().anyMatch(vendor -> vendor.kind().equals(kind)) ? " (emulated)" : "";
    }

    Container start() {
        return start(Container.builder());
    }

    /** Starts without JMX beans and health checks, for work that is over before anyone could look at them. */
    Container startUnmonitored() {
        return start(Container.builder().without("dev.hotbay.monitor"::equals));
    }

    Container start(Container.Builder builder) {
        bundles.forEach(jar -> builder.with(bundle(jar)));
        try {
            return builder.settings(settings()).closeAtExit().start();
        } catch (IllegalArgumentException e) {
            throw new BadInputException(e);
        }
    }
}
