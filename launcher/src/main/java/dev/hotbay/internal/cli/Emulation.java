package dev.hotbay.internal.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A vendor stack whose libraries a checkout can stand in for. The bundles are unchanged: only settings differ. */
enum Emulation {
    CUDA,
    ROCM,
    ASCEND;

    /** The kind of its devices. */
    String kind() {
        return name().toLowerCase(Locale.ROOT);
    }

    Map<String, String> settings() {
        String checkout = System.getProperty("hotbay.root");
        if (checkout == null) {
            throw new BadInputException("--emulate works only in a checkout: the distribution has no emulators.");
        }
        Path file = Path.of(checkout, "itests/emulators/target/lib", kind() + ".properties");
        try (Stream<String> lines = Files.lines(file)) {
            return lines.map(line -> line.split("=", 2)).collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
        } catch (IOException e) {
            throw new IllegalStateException(
                    "The " + kind() + " emulator has not been built. itests/emulators/README.md says what it needs.",
                    e);
        }
    }
}
