package dev.hotbay.shared.concurrent;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * The pause between two polls: spin, then yield, then sleep for a small fraction of the wait so far. It keeps no state
 * and allocates nothing, so one constant serves any number of threads.
 *
 * @param spinNanos how far into a wait it spins
 * @param yieldNanos how far into a wait it yields, which lets an awaited thread or process have this core
 * @param longestSleepNanos the cap on one sleep
 */
public record Backoff(long spinNanos, long yieldNanos, long longestSleepNanos) {
    /** For waits that are not urgent. */
    public static final Backoff SLEEPING = new Backoff(0, 0, 2_000_000);

    private static final long SHORTEST_SLEEP_NANOS = 10_000;

    /** Bounds the delay that sleeping adds to a wait. */
    private static final int SLEEP_DIVISOR = 16;

    /** Pauses once. An interrupt or {@link LockSupport#unpark} ends a sleep early. */
    @SuppressWarnings("ThreadPriorityCheck") // Yielding only helps a thread that shares this core.
    public void pause(long waitedNanos) {
        if (waitedNanos < spinNanos) {
            Thread.onSpinWait();
        } else if (waitedNanos < yieldNanos) {
            Thread.yield();
        } else {
            LockSupport.parkNanos(
                    Math.min(Math.max(waitedNanos / SLEEP_DIVISOR, SHORTEST_SLEEP_NANOS), longestSleepNanos));
        }
    }

    /**
     * Polls until a condition holds.
     *
     * @return false if the limit passed first, or the thread is interrupted; its flag then stays set
     */
    public boolean until(BooleanSupplier condition, Duration limit) {
        long start = System.nanoTime();
        long limitNanos = TimeUnit.NANOSECONDS.convert(limit);
        while (!condition.getAsBoolean()) {
            long waited = System.nanoTime() - start;
            if (waited >= limitNanos || Thread.currentThread().isInterrupted()) {
                return false;
            }
            pause(waited);
        }
        return true;
    }
}
