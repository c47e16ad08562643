package dev.hotbay.device.internal.driver;

import dev.hotbay.core.WaitInterruptedException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Waits on a monitor that have a limit and can be interrupted. */
public final class Waits {
    /** For a vendor call on another thread to return. */
    public static final Duration VENDOR_CALL = Duration.ofSeconds(30);

    public static final Duration FOREVER = Duration.ofNanos(Long.MAX_VALUE);

    private Waits() {}

    /** Says whether the condition came true. The caller holds the monitor, which is notified when it may have. */
    public static boolean onMonitor(Object monitor, BooleanSupplier condition, Duration limit) {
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
            throw interrupted();
        }
    }

    /** Repeats a wait until no interrupt cuts it short. The thread's flag is set again afterwards. */
    public static void uninterruptibly(Runnable wait) {
        boolean interrupted = false;
        try {
            while (true) {
                interrupted |= Thread.interrupted();
                try {
                    wait.run();
                    return;
                } catch (WaitInterruptedException expected) {
                    // The flag is set, and is taken up above.
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Sets the thread's interrupt flag, and gives the exception to throw. */
    public static WaitInterruptedException interrupted() {
        Thread.currentThread().interrupt();
        return new WaitInterruptedException("Interrupted while waiting for a device. Queued work goes on.");
    }
}
