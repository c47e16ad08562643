package dev.hotbay.device.internal.stream;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.driver.Operation;
import dev.hotbay.device.internal.driver.Reaper;
import dev.hotbay.device.internal.memory.Prerequisite;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One piece of work on a stream, and its completion.
 *
 * <p>It is {@code WAITING} in its queue's backlog, {@code ACTIVE} while a thread runs it or hands it to the vendor,
 * {@code IN_FLIGHT} on the vendor's stream, {@code ENDING} while it lets go of what it holds, and then {@code ENDED}.
 * Apart from that it may be <em>given up</em>: reported as failed, though it keeps what it holds until it has ended.
 */
public final class Work implements Prerequisite {
    /** Below this, a copy or a fill takes about as long as recording an event does. */
    private static final long BRIEF_BYTES = 256L << 10;

    /** What sort of code it runs. */
    public enum Sort {
        /** Calls of the driver. */
        DRIVER,
        /** Other libraries' code, which queues work on the vendor's stream. */
        FOREIGN,
        /** Java code that needs no driver, and that the stream waits for. */
        HOST,
        /** No code: the stream waits for another completion, without a thread. */
        GATE
    }

    enum State {
        WAITING,
        ACTIVE,
        IN_FLIGHT,
        ENDING,
        ENDED
    }

    final Sort sort;

    /** It makes one driver call, so nothing is queued if it throws. */
    boolean atomic;

    /** What it moves, where that tells how long it takes. */
    long bytes = Long.MAX_VALUE;

    /** It is there to be waited for, so it gets an event at once. */
    boolean marker;

    /** A caller's thread is spared handing it to the vendor. */
    boolean deferred;

    /** Hotbay's own marker, which a closed or full queue takes too. */
    boolean privileged;

    // Dropped at the end, so that a completion that someone keeps holds neither memory nor an application's classes.
    Operation operation;

    @Nullable
    Runnable task;

    Holds holds;

    @Nullable
    Lease freesHeldBack;

    /** What a gate, or a callback without a time-out, is waiting for. */
    volatile @Nullable Work awaited;

    // Guarded by the queue.
    long sequence;
    boolean gateOpen;

    /** Whether the vendor may have been given any of it. If not, it ends as soon as the work before it has. */
    boolean onDevice;

    /** The thread that was handing it to the vendor has thrown an error. */
    volatile boolean orphaned;

    @Nullable
    Work previous;

    @Nullable
    Work next;

    volatile State state = State.WAITING;
    volatile @Nullable Failure failure;
    private @Nullable WorkQueue queue;
    private volatile @Nullable CompletableFuture<Boolean> signal;
    private volatile boolean givenUp;

    private Work(Sort sort, Operation operation, @Nullable Runnable task, Holds holds) {
        this.sort = sort;
        this.operation = operation;
        this.task = task;
        this.holds = holds;
    }

    /** One driver call that moves so many bytes. */
    public static Work single(Operation operation, long bytes, Holds holds) {
        Work work = series(operation, bytes, holds);
        work.atomic = true;
        return work;
    }

    /** Any number of driver calls, which may take any time on the device. */
    public static Work series(Operation operation, Holds holds) {
        return new Work(Sort.DRIVER, operation, null, holds);
    }

    /** Driver calls that move so many bytes in all. */
    public static Work series(Operation operation, long bytes, Holds holds) {
        Work work = series(operation, holds);
        work.bytes = bytes;
        return work;
    }

    public static Work foreign(Operation operation, Holds holds) {
        return new Work(Sort.FOREIGN, operation, null, holds);
    }

    public static Work host(Runnable task, Holds holds) {
        return new Work(Sort.HOST, Operation.NOTHING, task, holds);
    }

    /** Nothing but a point in the stream, after one driver call at most. */
    public static Work marker(Operation operation, Holds holds) {
        Work work = single(operation, 0, holds);
        work.marker = true;
        return work;
    }

    static Work gate() {
        return new Work(Sort.GATE, Operation.NOTHING, null, Holds.NONE);
    }

    public static RuntimeException unchecked(Throwable failure) {
        return failure instanceof RuntimeException unchecked
                ? unchecked
                : new HotbayException("Queued work failed: " + failure, failure);
    }

    /** Has a worker hand it to the vendor, as that may block. */
    public Work deferred() {
        deferred = true;
        return this;
    }

    public Sort sort() {
        return sort;
    }

    public Operation operation() {
        return operation;
    }

    public Holds holds() {
        return holds;
    }

    @Override
    public boolean hasEnded() {
        return state == State.ENDED;
    }

    @Override
    public boolean isDone() {
        if (!hasEnded()) {
            queue().poll(sequence);
        }
        return isSettled();
    }

    @Override
    public void await(Duration timeout) {
        awaitSettled(TimeUnit.NANOSECONDS.convert(timeout));
        Failure failed = failure;
        if (failed != null) {
            queue().noteReported(failed);
            throw failed.cause;
        }
    }

    @Override
    public void awaitEnd() {
        awaitSettled(Long.MAX_VALUE);
        if (!hasEnded()) {
            throwIfFailed();
        }
    }

    @Override
    public CompletionStage<Void> stage() {
        // Callbacks get a worker, as they may block or wait for this very stream.
        return Waiting.onWorker(this).thenRun(this::throwIfFailed).minimalCompletionStage();
    }

    void assignTo(WorkQueue owner) {
        queue = owner;
    }

    WorkQueue queue() {
        return Objects.requireNonNull(queue);
    }

    /** It may keep the device for long, so earlier work gets an event first, and can be seen to end before it. */
    boolean isLengthy() {
        return !atomic || bytes > BRIEF_BYTES;
    }

    /** Whether waiters may go on. It does not ask the device. */
    boolean isSettled() {
        return hasEnded() || givenUp;
    }

    boolean isGivenUp() {
        return givenUp;
    }

    /** Completes, on a thread that must not be held up, once it is settled. The poller watches it from now on. */
    CompletableFuture<Boolean> whenSettled() {
        CompletableFuture<Boolean> made;
        synchronized (this) {
            made = signal;
            if (made == null) {
                made = new CompletableFuture<>();
                signal = made;
            }
        }
        if (isSettled()) {
            made.complete(true);
        } else {
            queue().expedite(sequence);
        }
        return made;
    }

    /** Fails it for those who wait, who must then be woken. */
    void giveUp(Failure cause) {
        failure = cause;
        givenUp = true;
    }

    /** Takes on the failure of something that it holds, since a vendor lets aborted work end as if all were well. */
    void askMembers() {
        RuntimeException cause = failure == null && sort == Sort.FOREIGN ? holds.memberFailure() : null;
        if (cause != null) {
            failure = new Failure(cause);
        }
    }

    /** A communicator must hear of a skip at once, or other ranks would take its next call for the skipped one. */
    void tellMembersIfSkipped() {
        Failure failed = failure;
        if (failed != null) {
            holds.members().forEach(member -> Reaper.runLogged(() -> member.skipped(failed.cause)));
        }
    }

    void letGo() {
        holds.release();
        if (freesHeldBack != null) {
            freesHeldBack.close();
        }
    }

    /** Under the queue's monitor, after {@link #letGo()}. */
    void markEnded() {
        if (failure != null && state != State.ENDED) {
            queue().context.counters().workFailed();
        }
        holds = Holds.NONE;
        operation = Operation.NOTHING;
        task = null;
        awaited = null;
        state = State.ENDED;
    }

    void wakeWaiters() {
        CompletableFuture<Boolean> waiters = signal;
        if (waiters != null) {
            waiters.complete(true);
        }
    }

    void awaitSettled(long limitNanos) {
        if (!isSettled()) {
            Waiting.await(this, limitNanos);
        }
    }

    private void throwIfFailed() {
        Failure failed = failure;
        if (failed != null) {
            throw failed.cause;
        }
    }
}
