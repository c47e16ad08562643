package dev.hotbay.shared.transport;

import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.shared.concurrent.Backoff;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;

/** Polls a library until something has happened, and throws at a time-out or an interrupt. */
public final class PollingWait {
    /** Yields at first, as with more ranks than cores the one awaited needs this core. */
    private static final Backoff BACKOFF = new Backoff(0, 2_000_000, 1_000_000);

    private PollingWait() {}

    /**
     * Returns once the condition holds.
     *
     * @param what the subject of the error's sentence, such as "ncclCommInitRankConfig"
     */
    public static void await(Object what, Duration timeout, BooleanSupplier done) {
        await(what, timeout, BACKOFF, done);
    }

    /** The same, with other pauses between the polls. */
    public static void await(Object what, Duration timeout, Backoff backoff, BooleanSupplier done) {
        if (backoff.until(done, timeout)) {
            return;
        }
        if (Thread.currentThread().isInterrupted()) {
            throw new WaitInterruptedException(what + " was interrupted while it waited for the other ranks.");
        }
        throw new WaitTimeoutException(what + " timed out after " + timeout.toMillis()
                + " ms. Check that every rank is alive and makes the same call, or raise the time-out.");
    }

    /** Returns the result of a blocking call that runs on another thread, or throws what it threw. */
    public static <T> T resultOf(Object what, Duration timeout, CompletableFuture<T> call) {
        return resultOf(what, timeout, call, () -> {});
    }

    /** The same, with a check that runs between the polls and throws to end the wait. */
    public static <T> T resultOf(Object what, Duration timeout, CompletableFuture<T> call, Runnable check) {
        await(what, timeout, () -> {
            if (!call.isDone()) {
                check.run();
            }
            return call.isDone();
        });
        try {
            return call.join();
        } catch (CompletionException failure) {
            throw failure.getCause() instanceof RuntimeException cause ? cause : failure;
        }
    }
}
