package dev.hotbay.device.internal.cache;

import java.util.Map;

/** One figure, with its peak and its totals. Its pool or arena guards it. */
final class Gauge {
    private long current;
    private long peak;
    private long added;
    private long addedAtReset;
    private long removedAtReset;

    void add(long amount) {
        current += amount;
        added += amount;
        if (current > peak) {
            peak = current;
        }
    }

    void remove(long amount) {
        current -= amount;
    }

    /** Takes over another's figures. The two may not have peaked together, so the peak is an estimate from then on. */
    void absorb(Gauge other) {
        peak = Math.max(peak, current + other.peak);
        current += other.current;
        added += other.added;
        other.current = 0;
        other.peak = 0;
        other.added = 0;
    }

    long current() {
        return current;
    }

    void resetPeak() {
        peak = current;
    }

    void resetTotals() {
        addedAtReset = added;
        removedAtReset = added - current;
    }

    void report(String name, Map<String, Long> into) {
        into.put(name + ".current", current);
        into.put(name + ".peak", peak);
        into.put(name + ".allocated", added - addedAtReset);
        into.put(name + ".freed", added - current - removedAtReset);
    }
}
