package dev.hotbay.driver.host.internal;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** How much memory this process may use. The JDK's management beans know too, but take long to start. */
final class SystemMemory {
    private static final long UNKNOWN = Long.MAX_VALUE;

    private final File root;

    SystemMemory(File root) {
        this.root = root;
    }

    long total() {
        return Math.min(kibibytes("MemTotal:"), containerLimit());
    }

    long free() {
        long limit = containerLimit();
        // The page cache counts against a container too, but gives way.
        long used = Math.min(
                number("sys/fs/cgroup/memory.stat", "anon "), number("sys/fs/cgroup/memory/memory.stat", "total_rss "));
        return Math.min(kibibytes("MemAvailable:"), used == UNKNOWN ? limit : Math.max(0, limit - used));
    }

    private long containerLimit() {
        return Math.min(
                number("sys/fs/cgroup/memory.max", ""), number("sys/fs/cgroup/memory/memory.limit_in_bytes", ""));
    }

    private long kibibytes(String label) {
        long value = number("proc/meminfo", label);
        return value == UNKNOWN ? UNKNOWN : value * 1024;
    }

    /** Reads the number on the line that starts with a label. A missing file, or {@code max}, sets no limit. */
    private long number(String file, String label) {
        try (InputStream in = new FileInputStream(new File(root, file))) {
            for (String line : new String(in.readAllBytes(), StandardCharsets.US_ASCII).split("\n", -1)) {
                if (line.startsWith(label)) {
                    return Long.parseLong(
                            line.substring(label.length()).replace("kB", "").strip());
                }
            }
            return UNKNOWN;
        } catch (IOException | NumberFormatException unknown) {
            return UNKNOWN;
        }
    }
}
