package dev.hotbay.itests.osgi;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import javax.management.ObjectName;

/** What this process holds from the operating system. */
record Footprint(long threads, long descriptors, long mappings, long residentKiB) {
    static Footprint measure() throws Exception {
        System.gc();
        // Freed memory that the C library keeps for later is not a leak.
        ManagementFactory.getPlatformMBeanServer()
                .invoke(
                        new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        "systemTrimNativeHeap",
                        null,
                        null);
        String resident = Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("RssAnon:"))
                .findFirst()
                .orElseThrow();
        return new Footprint(
                entries("/proc/self/task"),
                entries("/proc/self/fd"),
                countMappings(),
                Long.parseLong(resident.replaceAll("\\D", "")));
    }

    /** Anonymous ranges that touch count as one, since the JVM splits and joins its own as classes come and go. */
    private static long countMappings() throws IOException {
        long count = 0;
        String anonymousUntil = "";
        for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
            String[] fields = line.split(" +");
            String[] range = fields[0].split("-");
            boolean anonymous = fields.length == 5;
            count += anonymous && range[0].equals(anonymousUntil) ? 0 : 1;
            anonymousUntil = anonymous ? range[1] : "";
        }
        return count;
    }

    private static long entries(String folder) throws IOException {
        try (Stream<Path> entries = Files.list(Path.of(folder))) {
            return entries.count();
        }
    }
}
