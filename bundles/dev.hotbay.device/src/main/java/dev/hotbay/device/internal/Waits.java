package dev.hotbay.device.internal;

import dev.hotbay.core.WaitInterruptedException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits that have a limit and can be interrupted. Each says whether the condition came true. */
final class Waits {
    /** For a vendor call on another thread to return. */
    static final Duration VENDOR_CALL = Duration.ofSeconds(30);

    static final Duration FOREVER = Duration.ofNanos(Long.MAX_VALUE);

    private Waits() {}

    /** The caller holds the monitor, which is notified when the condition may have changed. */
    static boolean onMonitor(Object monitor, BooleanSupplier condition, Duration limit) {
        long start = System.nanoTime();
        try {
            while (!condition.getAsBoolean()) {
                long left = TimeUnit.NANOSECONDS.convert(limit) - (System.nanoTime() - start);
                if (left <= 0) {
                    return false;
                }
                TimeUnit.NANOSECONDS.timedWait(monitor, left);
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw interrupted();
        }
    }

    /** For stopping a bundle, which must go on: an interrupt ends the wait as the limit would. */
    static boolean polling(BooleanSupplier condition, Duration limit) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            long waited = System.nanoTime() - start;
            if (waited > limit.toNanos() || Thread.currentThread().isInterrupted()) {
                return false;
            }
            LockSupport.parkNanos(pauseAfter(waited));
        }
        return true;
    }

    /** A pause that adds an eighth at most to a wait, and lets a long one burn next to no CPU. */
    static long pauseAfter(long waitedNanos) {
        return Math.clamp(waitedNanos / 8, 20_000, 2_000_000);
    }

    static WaitInterruptedException interrupted() {
        return new WaitInterruptedException("Interrupted while waiting for a device. Queued work goes on.");
    }
}
