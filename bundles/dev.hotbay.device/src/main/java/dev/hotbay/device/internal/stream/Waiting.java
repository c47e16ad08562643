package dev.hotbay.device.internal.stream;

import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.internal.driver.Waits;
import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * How a thread waits for work. A few at a time poll by themselves, so that a short wait is seen within microseconds.
 * The rest, and those few after a moment, park until the work's end wakes them.
 */
final class Waiting {
    private static final Backoff EAGER = new Backoff(20_000, Long.MAX_VALUE, 0);

    /** About what parking and being woken by the poller costs. */
    private static final long EAGER_NANOS = 100_000;

    /** How soon a waiter notices that the thread which was to wake it has run out of stack or heap. */
    private static final long NUDGE_NANOS = 1_000_000_000;

    private Waiting() {}

    static void await(Work work, long limitNanos) {
        List<Work> enclosing = Callback.enclosingWork();
        boolean forGood = limitNanos == Long.MAX_VALUE;
        enclosing.forEach(running -> running.awaited = forGood ? work : null);
        try {
            if (!enclosing.isEmpty() || work.queue().device.hasCaptures()) {
                checkCanEnd(work, enclosing);
            }
            if (forGood && enclosing.isEmpty() && PlatformThreads.isCurrent()) {
                work.queue().runIfNext(work);
            }
            long start = System.nanoTime();
            pollBriefly(work, start, Math.min(limitNanos, EAGER_NANOS));
            if (!work.isSettled()) {
                park(work, start, limitNanos);
            }
        } finally {
            enclosing.forEach(running -> running.awaited = null);
        }
    }

    /**
     * Completes on a worker once the work is settled, or fails if no worker can be started. Work that may end in a moment
     * is polled by that worker, which spares waking the poller and then a worker.
     */
    static CompletableFuture<Boolean> onWorker(Work work) {
        Executor workers = work.queue().context.threads().workers();
        var settled = new CompletableFuture<Boolean>();
        Runnable action = () -> settled.complete(true);
        Runnable byPoller = () -> {
            var _ = work.whenSettled().thenRunAsync(action, workers).exceptionally(failure -> {
                settled.completeExceptionally(failure);
                return null;
            });
        };
        Semaphore pollers = work.queue().device.eagerWaiters();
        if (work.state != Work.State.IN_FLIGHT || !pollers.tryAcquire()) {
            byPoller.run();
            return settled;
        }
        try {
            if (PlatformThreads.isCurrent()) {
                work.queue().poll(work.sequence); // So that its event is on the way while the worker wakes.
            }
            workers.execute(() -> {
                try {
                    poll(work, System.nanoTime(), EAGER_NANOS);
                } finally {
                    pollers.release();
                    (work.isSettled() ? action : byPoller).run();
                }
            });
            return settled;
        } catch (RuntimeException | Error e) {
            pollers.release();
            throw e;
        }
    }

    static IllegalStateException waitsForItself(WorkQueue queue) {
        return new IllegalStateException("A callback on a stream of " + queue.context.id()
                + " cannot wait for work that waits for the callback. Wait outside it, or use another stream.");
    }

    /** A virtual thread leaves it to the poller, as each of its own polls would cost two thread switches. */
    private static void pollBriefly(Work work, long start, long nanos) {
        Semaphore pollers = work.queue().device.eagerWaiters();
        if (PlatformThreads.isCurrent() && pollers.tryAcquire()) {
            try {
                poll(work, start, nanos);
            } finally {
                pollers.release();
            }
        }
    }

    private static void poll(Work work, long start, long nanos) {
        for (long waited = 0; !work.isDone() && waited < nanos; waited = System.nanoTime() - start) {
            EAGER.pause(waited);
        }
    }

    private static void park(Work work, long start, long limitNanos) {
        CompletableFuture<Boolean> settled = work.whenSettled();
        while (true) {
            try {
                settled.get(
                        Math.min(Math.max(0, limitNanos) - (System.nanoTime() - start), NUDGE_NANOS),
                        TimeUnit.NANOSECONDS);
                return;
            } catch (InterruptedException e) {
                throw Waits.interrupted();
            } catch (TimeoutException | ExecutionException e) {
                long waited = System.nanoTime() - start;
                if (waited >= limitNanos ? work.isDone() : work.isSettled()) {
                    return;
                }
                if (waited >= limitNanos) {
                    throw new WaitTimeoutException(
                            "Work on %s had not ended after %d ms. It goes on, and keeps its memory; wait again or longer."
                                    .formatted(work.queue().context.id(), waited / 1_000_000));
                }
                work.queue().nudge();
            }
        }
    }

    /** Follows what the work waits for, and throws if that leads back to this thread. */
    private static void checkCanEnd(Work work, List<Work> enclosing) {
        Map<WorkQueue, Long> followed = new HashMap<>();
        ArrayDeque<Work> open = new ArrayDeque<>(List.of(work));
        for (Work next = open.poll(); next != null; next = open.poll()) {
            WorkQueue queue = next.queue();
            if (next.isSettled() || followed.getOrDefault(queue, 0L) >= next.sequence) {
                continue;
            }
            followed.put(queue, next.sequence);
            for (Work running : enclosing) {
                if (running.queue() == queue && running.sequence <= next.sequence) {
                    throw waitsForItself(queue);
                }
            }
            if (queue.isFrozenByThisThread()) {
                throw new IllegalStateException("Cannot wait for work that was queued on a stream before its open "
                        + "capture. Synchronise the stream before the capture, or end the capture first.");
            }
            open.addAll(queue.awaitedUpTo(next));
        }
    }
}
