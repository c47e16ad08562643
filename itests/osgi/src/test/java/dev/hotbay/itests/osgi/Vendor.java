package dev.hotbay.itests.osgi;

import static org.junit.Assume.assumeTrue;

import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Pocl;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * One vendor's stack. It runs on the emulator, unless {@code -Dhotbay.test.hardware=cuda,rocm} names it: then its
 * bundles look for the machine's own libraries.
 */
enum Vendor {
    HOST("driver.host", "collective.shm"),
    CUDA("driver.cuda", "collective.nccl", "storage.cufile"),
    ROCM("driver.rocm", "collective.rccl", "storage.hipfile"),
    ASCEND("driver.ascend", "collective.hccl"),
    /** It runs on PoCL, with two devices. */
    OPENCL("driver.opencl");

    private final List<String> bundles;

    Vendor(String... bundles) {
        this.bundles = List.of(bundles);
    }

    String kind() {
        return name().toLowerCase(Locale.ROOT);
    }

    String deviceId() {
        return kind() + ":0";
    }

    String driver() {
        return bundles.getFirst();
    }

    String[] bundles() {
        return bundles.toArray(String[]::new);
    }

    Optional<Emulator> emulator() {
        boolean real = this == HOST
                || this == OPENCL
                || List.of(System.getProperty("hotbay.test.hardware", "").split(","))
                        .contains(kind());
        return real ? Optional.empty() : Optional.of(Emulator.valueOf(name()));
    }

    /** Points the vendor's bundles at its emulators. */
    void configure(Stack stack) throws IOException {
        for (var settings : settings().entrySet()) {
            stack.configure(settings.getKey(), settings.getValue());
        }
    }

    /** The settings of each bundle that needs any. */
    Map<String, Map<String, String>> settings() {
        Map<String, Map<String, String>> byBundle = new HashMap<>();
        if (this == OPENCL) {
            assumeTrue("PoCL is not installed: run cnf/setup/opencl.sh.", Pocl.isExpected());
            byBundle.put(driver(), Pocl.driverSettings());
        }
        emulator().map(Emulator::settings).orElse(Map.of()).forEach((name, value) -> {
            int dot = name.lastIndexOf('.');
            byBundle.computeIfAbsent(name.substring(0, dot), _ -> new HashMap<>())
                    .put(name.substring(dot + 1), value);
        });
        return byBundle;
    }
}
