package dev.hotbay.device.internal.convert;

import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A loop whose steps go to whichever thread is free. The caller takes steps too, so it waits only for those that a helper
 * has begun. A parallel stream would wait for the common pool, which is the application's.
 */
final class ParallelLoop implements Runnable {
    private static final int CORES = Runtime.getRuntime().availableProcessors();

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
    static void run(int steps, Executor helpers, IntConsumer body) {
        var loop = new ParallelLoop(steps, body);
        try {
            for (int threads = 1; threads < Math.min(steps, CORES); threads++) {
                helpers.execute(loop);
            }
        } finally {
            loop.run();
            loop.ended.acquireUninterruptibly(steps);
        }
        if (loop.failure instanceof Error error) {
            throw error;
        }
        if (loop.failure instanceof RuntimeException exception) {
            throw exception;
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
