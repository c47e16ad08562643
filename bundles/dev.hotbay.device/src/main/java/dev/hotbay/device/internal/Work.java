package dev.hotbay.device.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.spi.Owned;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** One piece of work on a stream, and its completion. It lets go of what it holds before it counts as done. */
final class Work implements Completion {
    private static final long SPIN_NANOS = 20_000;

    /** What sort of code it runs. */
    enum Sort {
        /** One driver call, which either queues the work or throws. */
        DRIVER,
        /** Other code, which may have queued something by the time that it throws. */
        FOREIGN,
        /** Java code that needs no driver, and that the stream waits for. */
        HOST
    }

    final Sort sort;

    /** Whether giving it to the vendor may block, which a caller's thread is spared. */
    boolean blocks;

    // Dropped at the end, so that a completion that someone keeps holds neither memory nor an application's classes.
    Operation operation;

    @Nullable
    Runnable task;

    Holds holds;

    // Guarded by the queue.
    @Nullable
    Owned event;
    /** Present once others use the event, which is then no longer the queue's to reuse. */
    @Nullable
    Lease eventLease;

    boolean issued;

    @Nullable
    RuntimeException failure;

    private @Nullable WorkQueue queue;
    private volatile @Nullable CompletableFuture<Boolean> signal;
    private volatile boolean done;
    /** Waiters have been told that it failed, though the device may never be seen to pass it. */
    private volatile boolean givenUp;

    private Work(Sort sort, Operation operation, @Nullable Runnable task, Holds holds) {
        this.sort = sort;
        this.operation = operation;
        this.task = task;
        this.holds = holds;
    }

    static Work of(Operation operation, Holds holds) {
        return new Work(Sort.DRIVER, operation, null, holds);
    }

    static Work blocking(Operation operation, Holds holds) {
        Work work = of(operation, holds);
        work.blocks = true;
        return work;
    }

    static Work foreign(Operation operation, Holds holds) {
        return new Work(Sort.FOREIGN, operation, null, holds);
    }

    static Work host(Runnable task, Holds holds) {
        return new Work(Sort.HOST, Operation.NOTHING, task, holds);
    }

    static RuntimeException unchecked(Throwable failure) {
        return failure instanceof RuntimeException unchecked
                ? unchecked
                : new HotbayException("Queued work failed: " + failure, failure);
    }

    void assignTo(WorkQueue owner) {
        queue = owner;
    }

    WorkQueue queue() {
        return Objects.requireNonNull(queue);
    }

    /** Like {@link #isDone()}, but without asking the device. */
    boolean hasEnded() {
        return done;
    }

    void finish() {
        holds.release();
        if (eventLease != null) {
            eventLease.close();
        }
        holds = Holds.NONE;
        operation = Operation.NOTHING;
        task = null;
        done = true;
        wakeWaiters();
    }

    /** Fails it for those who wait. It keeps what it holds until it really ends. */
    void giveUp(RuntimeException cause) {
        failure = cause;
        givenUp = true;
        wakeWaiters();
    }

    /** Work that was reported as failed must not start after all. */
    void checkNotGivenUp() {
        if (givenUp && failure != null) {
            throw failure;
        }
    }

    /** Takes on the failure of something that it holds, since a vendor lets aborted work end as if all were well. */
    void askMembers() {
        if (failure == null && sort == Sort.FOREIGN) {
            failure = holds.memberFailure();
        }
    }

    @Override
    public boolean isDone() {
        if (!done) {
            queue().retire();
        }
        return done || givenUp;
    }

    @Override
    public void await(Duration timeout) {
        awaitDone(TimeUnit.NANOSECONDS.convert(timeout));
        if (failure != null) {
            throw failure;
        }
    }

    /** Waits without taking on its failure. */
    void awaitDone() {
        awaitDone(Long.MAX_VALUE);
    }

    /** Waits until it touches no memory any more, and throws if that may never be. */
    void awaitEnd() {
        awaitDone();
        if (!done) {
            await();
        }
    }

    @Override
    public CompletionStage<Void> stage() {
        queue().pollDuringCaptures();
        // Callbacks get a thread of their own, as they may block or wait for this very stream.
        return signal().thenRunAsync(this::await, queue().device.runtime.background)
                .minimalCompletionStage();
    }

    private void wakeWaiters() {
        CompletableFuture<Boolean> waiters = signal;
        if (waiters != null) {
            waiters.complete(true);
        }
    }

    private void awaitDone(long limitNanos) {
        if (done) {
            return;
        }
        WorkQueue owner = queue();
        owner.checkNotFrozenByThisThread();
        long start = System.nanoTime();
        while (!isDone()) {
            long waited = System.nanoTime() - start;
            if (waited >= limitNanos) {
                throw new WaitTimeoutException(
                        "Work on %s had not ended after %d ms. It goes on, and keeps its memory; wait again or longer."
                                .formatted(owner.device.id, waited / 1_000_000));
            }
            if (waited > Waits.VENDOR_CALL.toNanos()) { // This work may be waiting for another stream's.
                owner.device.queues.forEach(WorkQueue::checkNotFrozenByThisThread);
            }
            if (waited < SPIN_NANOS) {
                Thread.onSpinWait();
            } else {
                sleep(owner.software ? limitNanos - waited : Math.min(limitNanos - waited, Waits.pauseAfter(waited)));
            }
        }
    }

    private void sleep(long nanos) {
        try {
            signal().get(nanos, TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Waits.interrupted();
        } catch (TimeoutException | ExecutionException ignored) {
            // Time to look again.
        }
    }

    private synchronized CompletableFuture<Boolean> signal() {
        CompletableFuture<Boolean> made = signal;
        if (made == null) {
            made = new CompletableFuture<>();
            signal = made;
        }
        if (done || givenUp) {
            made.complete(true);
        }
        return made;
    }
}
