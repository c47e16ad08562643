package dev.hotbay.device.internal.stream;

import dev.hotbay.device.internal.memory.Access;
import dev.hotbay.device.internal.memory.Allocation;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** The memory that one stream's failed work was to write, and that nothing has overwritten. Its queue guards it. */
final class FailedRanges {
    /** Weak, as it holds no memory: a new allocation starts clean. */
    private final Map<Allocation, NavigableMap<Long, Span>> spans = new WeakHashMap<>(1);

    private @Nullable Failure found;
    private boolean anyReported;

    /** Follows work through its reads and writes. It gives the failure that the work would read the result of. */
    @Nullable
    Failure pass(Work work) {
        if (spans.isEmpty()) {
            return null;
        }
        found = null;
        work.holds.forEachAccess(access -> {
            NavigableMap<Long, Span> own = spans.get(access.allocation().root());
            if (own == null || found != null) {
                return;
            }
            if (access.mode() != Access.Mode.OVERWRITE) {
                access.forEachRange((start, bytes) -> find(own, start, start + bytes, work.sequence));
            } else if (access.isExact()) {
                access.forEachRange((start, bytes) -> erase(own, start, start + bytes, work.sequence));
            }
        });
        Failure result = found;
        found = null;
        return result;
    }

    /** Notes what failed work was to write. */
    void add(Work work, Failure failure) {
        work.holds.forEachAccess(access -> {
            if (access.mode() != Access.Mode.READ) {
                NavigableMap<Long, Span> own =
                        spans.computeIfAbsent(access.allocation().root(), _ -> new TreeMap<>());
                access.forEachRange((start, bytes) -> {
                    if (bytes > 0) {
                        erase(own, start, start + bytes, Long.MAX_VALUE);
                        own.put(start, new Span(start + bytes, work.sequence, failure));
                    }
                });
            }
        });
    }

    void noteReported() {
        anyReported = true;
    }

    /** The queue is idle, so no work is left that a reported failure could reach. */
    void forgetReported() {
        if (anyReported) {
            anyReported = false;
            spans.values().removeIf(own -> {
                own.values().removeIf(span -> span.failure.reportedAfter != Long.MAX_VALUE);
                return own.isEmpty();
            });
        }
    }

    private void find(NavigableMap<Long, Span> own, long from, long to, long sequence) {
        for (Span span : overlapping(own, from, to).values()) {
            if (found == null && span.sequence < sequence && sequence <= span.failure.reportedAfter) {
                found = span.failure;
                return;
            }
        }
    }

    private static void erase(NavigableMap<Long, Span> own, long from, long to, long sequence) {
        new TreeMap<>(overlapping(own, from, to)).forEach((start, span) -> {
            if (span.sequence < sequence) {
                own.remove(start);
                if (start < from) {
                    own.put(start, new Span(from, span.sequence, span.failure));
                }
                if (span.end > to) {
                    own.put(to, span);
                }
            }
        });
    }

    private static Map<Long, Span> overlapping(NavigableMap<Long, Span> own, long from, long to) {
        if (from >= to) {
            return Map.of();
        }
        Map.Entry<Long, Span> before = own.lowerEntry(from);
        return own.subMap(before != null && before.getValue().end > from ? before.getKey() : from, to);
    }

    /** From its key to its end. */
    private record Span(long end, long sequence, Failure failure) {}
}
