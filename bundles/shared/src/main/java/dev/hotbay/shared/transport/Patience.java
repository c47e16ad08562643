package dev.hotbay.shared.transport;

import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Polls a library until something has happened, a time-out has passed or the thread is interrupted. */
public final class Patience {
    private static final long EAGER_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final long LONGEST_NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    /** A nap adds at most this fraction to the time already waited. */
    private static final int NAP_DIVISOR = 100;
    /** MPI moves data only while it is polled, so one poll for each nap would starve a transfer. */
    private static final int POLLS_PER_NAP = 16;

    private Patience() {}

    /**
     * Returns once the condition holds.
     *
     * @param what the subject of the error's sentence, such as "ncclCommInitRankConfig"
     */
    @SuppressWarnings("ThreadPriorityCheck") // With more ranks than cores, the one awaited needs this core.
    public static void await(Object what, Duration timeout, BooleanSupplier done) {
        long start = System.nanoTime();
        long limit = TimeUnit.NANOSECONDS.convert(timeout);
        for (long polls = 1; !done.getAsBoolean(); polls++) {
            long waited = System.nanoTime() - start;
            if (Thread.currentThread().isInterrupted()) {
                throw new WaitInterruptedException(what + " was interrupted while it waited for the other ranks.");
            }
            if (waited >= limit) {
                throw new WaitTimeoutException(what + " timed out after " + timeout.toMillis()
                        + " ms. Check that every rank is alive and makes the same call, or raise the time-out.");
            }
            if (waited < EAGER_NANOS) {
                Thread.yield();
            } else if (polls % POLLS_PER_NAP == 0) {
                LockSupport.parkNanos(Math.min(waited / NAP_DIVISOR, LONGEST_NAP_NANOS));
            }
        }
    }
}
