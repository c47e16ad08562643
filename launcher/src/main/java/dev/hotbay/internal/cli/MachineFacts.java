package dev.hotbay.internal.cli;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What a report says of the machine. It only reads files, so it works where every vendor's library crashes. */
final class MachineFacts {
    /** The variables that decide which library is found, and how it behaves. */
    private static final Pattern RELEVANT = Pattern.compile("(HOTBAY|CUDA|NVIDIA|NCCL|CUFILE|ROCM|ROCR|HIP|HIPFILE|HSA"
            + "|AMD|RCCL|ASCEND|HCCL|OCL|POCL|PYTORCH)_.*|LD_LIBRARY_PATH|LD_PRELOAD|PATH|PYTHONHOME|PYTHONPATH"
            + "|CONDA_PREFIX|VIRTUAL_ENV|TMPDIR");

    /** A report is made to be passed on. */
    private static final Pattern SECRET = Pattern.compile("(?i)token|secret|passw|credential|key");

    private static final List<String> KERNEL_DRIVERS = List.of(
            "/proc/driver/nvidia/version",
            "/proc/driver/nvidia-fs/version",
            "/sys/module/amdgpu/version",
            "/opt/rocm/.info/version",
            "/usr/local/Ascend/driver/version.info");

    private MachineFacts() {}

    static Map<String, String> machine() {
        Map<String, String> facts = new LinkedHashMap<>();
        facts.put("system", line("/etc/os-release", "PRETTY_NAME=").replace("\"", ""));
        facts.put("kernel", System.getProperty("os.name") + " " + System.getProperty("os.version"));
        facts.put("architecture", System.getProperty("os.arch"));
        facts.put("processor", line("/proc/cpuinfo", "model name"));
        facts.put("processors", Integer.toString(Runtime.getRuntime().availableProcessors()));
        facts.put("memory", line("/proc/meminfo", "MemTotal"));
        facts.put("memory_limit", line("/sys/fs/cgroup/memory.max", ""));
        facts.put("locked_memory_limit", line("/proc/self/limits", "Max locked memory"));
        facts.put("temporary_folder", fileSystem(System.getProperty("java.io.tmpdir")));
        facts.put("shared_memory", fileSystem("/dev/shm"));
        KERNEL_DRIVERS.forEach(
                file -> facts.put(file, WorkerProcess.text(Path.of(file)).strip()));
        facts.values().removeIf(String::isEmpty);
        return facts;
    }

    static Map<String, String> java() {
        return new TreeMap<>(Map.of(
                "version", Runtime.version().toString(),
                "vendor", System.getProperty("java.vendor"),
                "home", System.getProperty("java.home"),
                "options",
                        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                                .map(option -> option.split("=", 2))
                                .map(parts -> parts.length == 1 ? parts[0] : parts[0] + "=" + shown(parts[0], parts[1]))
                                .collect(Collectors.joining(" "))));
    }

    static Map<String, String> environment() {
        Map<String, String> relevant = new TreeMap<>();
        System.getenv().forEach((name, value) -> {
            // The JVM's options are listed one by one, where a secret among them can be left out.
            if (RELEVANT.matcher(name).matches() && !name.equals("HOTBAY_JAVA_OPTS")) {
                relevant.put(name, shown(name, value));
            }
        });
        return relevant;
    }

    private static String shown(String name, String value) {
        return SECRET.matcher(name).find() ? "(withheld)" : value;
    }

    /** What follows the label on the first line that starts with it; empty if there is none. */
    private static String line(String file, String label) {
        return WorkerProcess.text(Path.of(file))
                .lines()
                .filter(line -> line.startsWith(label))
                .findFirst()
                .map(line -> line.substring(label.length())
                        .replaceAll("[\\s:]+", " ")
                        .strip())
                .orElse("");
    }

    private static String fileSystem(String folder) {
        try {
            var store = Files.getFileStore(Path.of(folder));
            return "%s: %s, %s bytes free".formatted(folder, store.type(), store.getUsableSpace());
        } catch (IOException e) {
            return folder + ": " + e;
        }
    }
}
