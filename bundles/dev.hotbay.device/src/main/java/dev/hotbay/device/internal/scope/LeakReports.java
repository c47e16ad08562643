package dev.hotbay.device.internal.scope;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says what an application left open. */
final class LeakReports {
    private static final Logger LOG = LoggerFactory.getLogger(LeakReports.class);
    private static final int REPORTED_IN_FULL = 10;
    private static final int TRACED_FRAMES = 12;
    private static final String OWN_CLASSES = "dev.hotbay.device.internal.";

    private LeakReports() {}

    /** A bundle has stopped. */
    static void leftOpen(OwnerScope scope, List<ResourceRecord> closed, List<ResourceRecord> allOutside) {
        if (!closed.isEmpty()) {
            LOG.warn(
                    "{} stopped with {} resources of {} bytes still open, which are now closed: {}",
                    scope,
                    closed.size(),
                    bytesOf(closed),
                    describe(closed));
        }
        List<ResourceRecord> lent = allOutside.stream()
                .filter(record ->
                        record.scope() == scope && !record.resource().what().equals(Resource.EXPORT))
                .toList();
        if (!lent.isEmpty()) {
            LOG.warn(
                    "{} stopped with leases or loans on {} bytes, which stay allocated until those are closed: {}",
                    scope,
                    bytesOf(lent),
                    describe(lent));
        }
    }

    static void dropped(ResourceRecord record, boolean reclaimed) {
        LOG.warn(
                "{} dropped a {} without closing it. {}{}",
                record.scope(),
                record.describe(),
                reclaimed ? "It has been reclaimed." : "Its memory stays allocated, as native code may still use it.",
                record.origin() == null ? " Set device.trace_allocations=true to see where such things are made." : "");
    }

    /** Where the application called, as text: a stack trace would keep its classes loaded. */
    static String callers() {
        return StackWalker.getInstance()
                .walk(frames -> frames.dropWhile(frame -> frame.getClassName().startsWith(OWN_CLASSES))
                        .limit(TRACED_FRAMES)
                        .map(frame -> "\n\tat " + frame)
                        .collect(Collectors.joining("", "", "\n")));
    }

    private static long bytesOf(List<ResourceRecord> records) {
        Map<Object, Long> distinct = new HashMap<>();
        records.forEach(record ->
                distinct.put(record.resource().storage(), record.resource().storageBytes()));
        return distinct.values().stream().mapToLong(Long::longValue).sum();
    }

    /** Those with names first, and then the largest. */
    private static String describe(List<ResourceRecord> records) {
        String more = records.size() > REPORTED_IN_FULL ? "; and " + (records.size() - REPORTED_IN_FULL) + " more" : "";
        return records.stream()
                .sorted(Comparator.comparing(
                                (ResourceRecord record) -> record.resource().label() == null)
                        .thenComparingLong(record -> -record.resource().bytes()))
                .limit(REPORTED_IN_FULL)
                .map(ResourceRecord::describe)
                .collect(Collectors.joining("; ", "", more));
    }
}
