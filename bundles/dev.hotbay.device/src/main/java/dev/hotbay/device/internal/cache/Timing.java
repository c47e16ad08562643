package dev.hotbay.device.internal.cache;

import java.util.Map;

/** How long one sort of driver call takes. */
final class Timing {
    private long count;
    private long totalNanos;
    private long maxNanos;
    private long minNanos = Long.MAX_VALUE;

    synchronized void addSince(long startNanos) {
        long nanos = System.nanoTime() - startNanos;
        count++;
        totalNanos += nanos;
        maxNanos = Math.max(maxNanos, nanos);
        minNanos = Math.min(minNanos, nanos);
    }

    synchronized void resetExtremes() {
        maxNanos = 0;
        minNanos = Long.MAX_VALUE;
    }

    synchronized void resetTotals() {
        count = 0;
        totalNanos = 0;
    }

    synchronized void report(String call, Map<String, Long> into) {
        into.put("num_" + call, count);
        into.put(call + "_time.count", count);
        into.put(call + "_time.total", micros(totalNanos));
        into.put(call + "_time.max", micros(maxNanos));
        into.put(call + "_time.min", minNanos == Long.MAX_VALUE ? 0 : micros(minNanos));
        into.put(call + "_time.avg", count == 0 ? 0 : micros(totalNanos / count));
    }

    private static long micros(long nanos) {
        return Math.ceilDiv(nanos, 1000);
    }
}
