package dev.hotbay.driver.host.internal;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;

/** How much memory this process may use: the machine's, or its container's limit. */
final class SystemMemory {
    private final Path root;
    private final long total;

    SystemMemory() {
        this(Path.of("/"), ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getTotalMemorySize());
    }

    SystemMemory(Path root, long total) {
        this.root = root;
        this.total = total;
    }

    long total() {
        return total;
    }

    /** The JDK's own figure counts the page cache as used, so it nears zero on a server that has read its models. */
    long free() {
        long used = number("sys/fs/cgroup/memory.stat", "anon ")
                .orElseGet(() ->
                        number("sys/fs/cgroup/memory/memory.stat", "total_rss ").orElse(0));
        long available = number("proc/meminfo", "MemAvailable:").orElse(total / 1024) * 1024;
        return Math.clamp(total - used, 0, available);
    }

    /** The number on the line that starts with a label, if there is such a file and line. */
    private OptionalLong number(String file, String label) {
        try {
            return Files.readAllLines(root.resolve(file)).stream()
                    .filter(line -> line.startsWith(label))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                    .findFirst();
        } catch (IOException | NumberFormatException _) {
            return OptionalLong.empty();
        }
    }
}
