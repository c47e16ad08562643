package dev.hotbay.shared.concurrent;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A loop whose steps go to whichever thread is free. The caller takes steps too, so it waits only for those that a helper
 * has begun. A parallel stream would wait for a busy pool.
 */
public final class ParallelLoop implements Runnable {
    /** A helper's last step often ends sooner than parking and waking would take. */
    private static final Duration LAST_STEP = Duration.ofNanos(30_000);

    private static final Backoff SPINNING = new Backoff(Long.MAX_VALUE, 0, 0);

    private final int steps;
    private final IntConsumer body;
    private final AtomicInteger next = new AtomicInteger();
    private final Semaphore ended = new Semaphore(0);
    private volatile @Nullable Throwable failure;

    private ParallelLoop(int steps, IntConsumer body) {
        this.steps = steps;
        this.body = body;
    }

    /** Returns or throws only once no step is running, as they use memory that the caller holds. */
    public static void run(int steps, int threads, Executor helpers, IntConsumer body) {
        var loop = new ParallelLoop(steps, body);
        try {
            for (int helper = 1; helper < Math.min(steps, threads); helper++) {
                helpers.execute(loop);
            }
        } finally {
            loop.run();
            loop.awaitHelpers();
        }
        if (loop.failure instanceof Error error) {
            throw error;
        }
        if (loop.failure instanceof RuntimeException exception) {
            throw exception;
        }
    }

    private void awaitHelpers() {
        try {
            SPINNING.until(() -> ended.availablePermits() == steps, LAST_STEP);
        } finally {
            ended.acquireUninterruptibly(steps);
        }
    }

    @Override
    public void run() {
        for (int step = next.getAndIncrement(); step < steps; step = next.getAndIncrement()) {
            try {
                body.accept(step);
            } catch (RuntimeException | Error e) {
                failure = e;
            } finally {
                ended.release();
            }
        }
    }
}
