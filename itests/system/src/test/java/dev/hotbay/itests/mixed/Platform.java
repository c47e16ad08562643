package dev.hotbay.itests.mixed;

import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Pocl;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where sequences run. */
enum Platform {
    HOST(null),
    CUDA(Emulator.CUDA),
    ROCM(Emulator.ROCM),
    ASCEND(Emulator.ASCEND),
    OPENCL(null);

    final @Nullable Emulator emulator;

    Platform(@Nullable Emulator emulator) {
        this.emulator = emulator;
    }

    String kind() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** In CI, what is missing fails the test. */
    boolean isExpected() {
        if (this == OPENCL) {
            return Pocl.isExpected();
        }
        return emulator == null || emulator.isAvailable() || Boolean.parseBoolean(System.getenv("CI"));
    }

    /**
     * Whether new memory can have an isolated scope's bytes in it only by Hotbay's fault. PoCL's comes from the C
     * library's heap, where the test's own file I/O leaves them too.
     */
    boolean showsLeaks() {
        return this != OPENCL;
    }

    Map<String, String> settings() {
        Map<String, String> settings = new HashMap<>(emulator == null ? Map.of() : emulator.settings());
        settings.put("storage.chunk_bytes", "16KiB");
        if (this == OPENCL) {
            Pocl.driverSettings().forEach((key, value) -> settings.put("driver.opencl." + key, value));
        }
        return settings;
    }
}
