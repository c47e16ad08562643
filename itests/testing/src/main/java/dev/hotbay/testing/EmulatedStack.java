package dev.hotbay.testing;

import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * A vendor's libraries, emulated on the CPU, for tests on a machine without an accelerator. Hotbay's own bundles run
 * on them unchanged: only settings differ.
 *
 * {@snippet :
 * try (Hotbay hotbay = Hotbay.start(EmulatedStack.CUDA.settings())) {
 *     Device gpu = hotbay.service(Devices.class).get("cuda:0");
 * }
 * }
 *
 * <p>The first call unpacks the libraries into a temporary folder, which is removed when the JVM exits. All tests in
 * a JVM share a vendor's devices, as they would share real ones. Any thread may call.
 *
 * @since 1.1
 */
public enum EmulatedStack {
    /** CUDA, NCCL and cuFile, with the devices {@code cuda:0} to {@code cuda:3}. */
    CUDA,
    /** HIP, RCCL and hipFile, with the devices {@code rocm:0} to {@code rocm:3}. */
    ROCM,
    /** AscendCL and HCCL, with the devices {@code ascend:0} to {@code ascend:3}. */
    ASCEND;

    /**
     * The settings that point Hotbay at this stack, for {@code Hotbay.start}.
     *
     * @return keys such as {@code driver.cuda.library}, with their values
     * @throws IllegalStateException if the libraries are not built for this machine, or cannot be loaded on it
     */
    public Map<String, String> settings() {
        return Libraries.settings(name().toLowerCase(Locale.ROOT));
    }

    /**
     * The same settings for Configuration Admin, as under Pax Exam.
     *
     * @return the properties of each PID, such as {@code hotbay.driver.cuda}
     * @throws IllegalStateException if the libraries are not built for this machine, or cannot be loaded on it
     */
    public Map<String, Map<String, String>> configurations() {
        Map<String, Map<String, String>> byPid = new TreeMap<>();
        settings().forEach((key, value) -> {
            int dot = key.lastIndexOf('.');
            byPid.computeIfAbsent("hotbay." + key.substring(0, dot), _ -> new TreeMap<>())
                    .put(key.substring(dot + 1), value);
        });
        byPid.replaceAll((_, properties) -> Map.copyOf(properties));
        return Collections.unmodifiableMap(byPid);
    }
}
