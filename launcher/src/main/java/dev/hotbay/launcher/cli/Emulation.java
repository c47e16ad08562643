package dev.hotbay.launcher.cli;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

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
        Map<String, String> settings = new HashMap<>();
        libraries().forEach((bundle, name) -> {
            Path library = Path.of(checkout, "itests/emulators/target/lib", name);
            if (!Files.exists(library)) {
                throw new IllegalStateException(library + " has not been built. Run ./hotbay without HOTBAY_NO_BUILD.");
            }
            settings.put(bundle + ".library", library.toString());
        });
        if (this == CUDA) {
            settings.put("storage.cufile.check_kernel_modules", "false");
        }
        return settings;
    }

    private Map<String, String> libraries() {
        return switch (this) {
            case CUDA ->
                Map.of("driver.cuda", "libcuda.so.1", "collective.nccl", "libnccl.so.2", "storage.cufile", "libcufile.so.0");
            case ROCM ->
                Map.of("driver.rocm", "libamdhip64.so.7", "collective.rccl", "librccl.so.1", "storage.hipfile", "libhipfile.so.0");
            case ASCEND -> Map.of("driver.ascend", "libascendcl.so", "collective.hccl", "libhccl.so");
        };
    }
}
