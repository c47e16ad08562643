package dev.hotbay.device.internal.cache;

import java.util.Map;

/** One figure, with its peak and its totals. Its pool guards it. */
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
