package dev.hotbay.device.internal.stream;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Lease;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.internal.driver.Operation;
import dev.hotbay.device.internal.driver.RunningWork;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.driver.Waits;
import dev.hotbay.device.internal.memory.ConsumerStream;
import dev.hotbay.device.internal.memory.Prerequisite;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The order of one stream's work.
 *
 * <p>Work waits in the <em>backlog</em>, which one worker at a time runs, and one piece is <em>active</em>. Its monitor
 * guards both. A queue that has nothing to run has no thread, not even while it waits for something else.
 */
public abstract sealed class WorkQueue implements ConsumerStream, AutoCloseable permits SoftwareQueue, VendorQueue {
    /** A producer that is this far ahead waits, as it would for a vendor's full launch queue. */
    private static final int LONGEST_BACKLOG = 1 << 16;

    /** After this much work a worker lets other streams have their turn. */
    private static final int TURN = 256;

    final DeviceQueues device;
    final VendorContext context;
    final WorkList backlog = new WorkList();

    /** Always empty in a software queue. */
    final WorkList inFlight = new WorkList();

    final FailedRanges failedRanges = new FailedRanges();

    @Nullable
    Work active;

    private final String scope;
    private final Lease lease = Lease.of(this::destroy);
    private final Runnable worker = this::runBacklog;
    private volatile @Nullable Recorder capture;
    private @Nullable Failure unreported;
    private long sequence;
    private int gates;
    private int waiters;
    private boolean workerScheduled;
    private boolean busy;
    private volatile boolean closed;

    WorkQueue(DeviceQueues device, String scope) {
        this.device = device;
        this.scope = scope;
        context = device.context();
    }

    /** The vendor's stream; 0 for a software queue. */
    public abstract long handle();

    /** The vendor's stream for others to use, once it has been given what has been queued so far. */
    public abstract long exposeHandle();

    /** Whether other libraries may be putting work on the vendor's stream directly. */
    public abstract boolean isShared();

    /** Whether only the thread that wrapped it can use it. */
    public abstract boolean isPerThread();

    /** After a capture has failed: makes sure that the stream takes work again, and says whether it does. */
    public abstract boolean recoverFromCapture();

    /** Ends the work that the device has finished. It finds out about all that is up to the given sequence number. */
    abstract void poll(long needed);

    /** Someone is waiting for the work up to this sequence number. */
    abstract void expedite(long needed);

    /** Under the monitor: whether new work can be handed over at once, on the thread that queues it. */
    abstract boolean startsOnCaller(Work work);

    /** Whether a thread that waits for this work may run it, which spares two thread switches. */
    abstract boolean startsOnWaiter(Work work);

    /** Under the monitor: whether the first work of the backlog may become active. */
    abstract boolean mayStart(Work work);

    /** Runs the active work, or hands it to the vendor. A refusal is thrown if this is the thread that queued it. */
    abstract void start(Work work, boolean onCaller);

    /** Under the monitor: finishes what a thread that ran out of stack or heap had begun. */
    abstract void repair();

    /** Has the device make this stream wait for work on another, and says whether it could. */
    abstract boolean waitOnDevice(Work other);

    /** Under the monitor: whether no thread is in the middle of a vendor call that a capture would break. */
    abstract boolean isQuiet();

    /** A capture has taken the stream, and the vendor is about to be told. */
    abstract void beforeCapture();

    abstract boolean isFrozenByThisThread();

    abstract void destroy();

    public final VendorContext context() {
        return context;
    }

    public final String scope() {
        return scope;
    }

    public final boolean isSoftware() {
        return this instanceof SoftwareQueue;
    }

    public final @Nullable Recorder capture() {
        return capture;
    }

    /** Queues or records work. If it throws, the work holds nothing, unless the vendor may be running part of it. */
    public final Completion submit(Work work) {
        work.assignTo(this);
        Recorder recorder = capture;
        boolean now = false;
        try {
            work.holds.acquire(recorder);
            if (recorder == null) {
                orderAfterOtherUsers(work);
            }
            synchronized (this) {
                try {
                    admit(work);
                    recorder = recorder != null ? recorder : capture;
                    now = recorder == null && enqueue(work);
                } finally {
                    noteIfIdle();
                }
            }
        } catch (RuntimeException | Error e) {
            work.letGo();
            throw e;
        }
        if (recorder != null) {
            return recorder.record(work);
        }
        if (now) {
            try {
                start(work, true);
            } catch (VirtualMachineError e) {
                work.orphaned = true; // There may be no stack or heap left for anything more.
                throw e;
            }
        }
        return work;
    }

    /** Queues Java code, which cannot be captured. */
    public final Completion submitHost(Holds holds, Runnable task) {
        refuseInCapture("Java code, file I/O or a host transport");
        if (isShared()) { // The task waits for this, and so for what other libraries have put on the vendor's stream.
            submit(Work.marker(Operation.NOTHING, Holds.NONE));
        }
        return submit(Work.host(task, holds));
    }

    public final void refuseInCapture(String what) {
        if (capture != null) {
            throw Recorder.cannotCapture(what);
        }
    }

    /** Lets go of what finished work still holds, without waiting. */
    public final void retireFinishedWork() {
        poll(0);
    }

    /** Makes later work wait for something, without a thread. Its failure is this stream's to report too. */
    public final void waitFor(Completion other) {
        if (other instanceof Work work) {
            if (work.queue() != this && !work.hasEnded() && !waitOnDevice(work)) {
                gateOn(work, null);
            }
        } else if (!other.isDone()) {
            Work gate = Work.gate();
            var _ = other.stage().whenComplete((_, thrown) -> open(gate, thrown == null ? null : unwrap(thrown)));
            submit(gate);
        }
    }

    /** Whether work on this queue comes after a completion anyway. */
    public final boolean follows(Completion other) {
        return other instanceof Work work && (work.queue() == this || work.hasEnded());
    }

    @Override
    public final Prerequisite mark(Lease... held) {
        Work marker = Work.marker(Operation.NOTHING, Holds.sharing(held));
        marker.privileged = true;
        submit(marker);
        return marker;
    }

    /** Waits for what has been queued so far, without taking on its failures. */
    public final void awaitQueued() {
        long upTo;
        synchronized (this) {
            upTo = sequence;
        }
        // A gate does not wait for the work in flight before it, so the newest may not be the last to end.
        for (Work newest = newestUnsettled(upTo); newest != null; newest = newestUnsettled(upTo)) {
            newest.awaitSettled(Long.MAX_VALUE);
        }
    }

    /** Throws if this thread is in one of this queue's callbacks, and so could wait for it for ever. */
    public final void checkNotInOwnCallback() {
        if (Callback.enclosingWork().stream().anyMatch(work -> work.queue() == this)) {
            throw Waiting.waitsForItself(this);
        }
    }

    /** The first failure that this has not given yet. */
    public final synchronized @Nullable RuntimeException takeFailure() {
        Failure failure = unreported;
        if (failure == null) {
            return null;
        }
        unreported = null;
        failure.thrownBySynchronize = true;
        noteReported(failure);
        return failure.cause;
    }

    /** Unfinished work, newest first. */
    public final synchronized List<Work> pending() {
        return newest(Integer.MAX_VALUE);
    }

    @Override
    public final synchronized Lease lease() {
        checkOpen();
        return lease.share();
    }

    public final void checkOpen() {
        if (closed) {
            throw new IllegalStateException("This stream on " + context.id() + " is closed.");
        }
    }

    /** Hands the stream to a capture, once no thread is in the middle of giving the vendor work. */
    public final void beginCapture(Recorder recorder) {
        synchronized (this) {
            if (!await(this::isQuiet, Waits.VENDOR_CALL)) {
                throw new WaitTimeoutException(
                        "A capture cannot begin while foreign work is being queued on its stream.");
            }
            if (capture != null) {
                throw new IllegalStateException("This stream is already being captured. End that capture first.");
            }
            device.addCapture(recorder);
            capture = recorder;
            checkOpen();
            context.checkReady();
        }
        beforeCapture();
    }

    /** Takes the stream back from a capture, if that has it. */
    public final synchronized void endCapture(Recorder recorder) {
        if (recorder.equals(capture)) {
            capture = null;
            device.removeCapture(recorder);
            advance();
        }
    }

    @Override
    public final void close() {
        Recorder recorder;
        synchronized (this) {
            closed = true;
            recorder = capture;
            advance(); // Nothing else may come to repair work whose thread ran out of stack or heap.
        }
        if (recorder != null) {
            recorder.abandon();
        }
    }

    final synchronized int depth() {
        return backlog.size() + (active != null ? 1 : 0) + inFlight.size();
    }

    final boolean isClosed() {
        return closed;
    }

    /** Under the monitor. */
    final List<Work> newest(int limit) {
        List<Work> all = new ArrayList<>();
        backlog.collectNewest(all, limit);
        if (active != null && all.size() < limit) {
            all.add(active);
        }
        inFlight.collectNewest(all, limit);
        return all;
    }

    /** The work on other streams that some work of this one cannot start or end without. */
    final synchronized List<Work> awaitedUpTo(Work limit) {
        Stream<Work> waiting = Stream.iterate(gates == 0 ? null : backlog.first(), Objects::nonNull, work -> work.next);
        return Stream.concat(Stream.ofNullable(active), waiting)
                .takeWhile(work -> work.sequence <= limit.sequence)
                .flatMap(work -> Stream.ofNullable(work.awaited))
                .toList();
    }

    final synchronized void noteReported(Failure failure) {
        failure.reportedAfter = Math.min(failure.reportedAfter, sequence);
        failedRanges.noteReported();
        noteIfIdle();
    }

    /** Under the monitor: remembers a work's failure for {@code synchronize}, and for work that depends on it. */
    final void noteAnyFailure(Work work) {
        Failure failure = work.failure;
        if (failure == null) {
            return;
        }
        if (unreported == null && !failure.thrownBySynchronize) {
            unreported = failure;
        }
        failedRanges.add(work, failure);
    }

    /** For a thread that is about to wait for this work with no time-out. */
    final void runIfNext(Work work) {
        if (startsOnWaiter(work) && takeFromBacklog(work) != null) {
            try {
                start(work, true);
            } catch (VirtualMachineError e) {
                work.orphaned = true;
                throw e;
            }
        }
    }

    /** Runs active work on this thread, to its end. */
    final void runHere(Work work) {
        try {
            work.tellMembersIfSkipped();
            if (work.failure == null && work.sort != Work.Sort.GATE) {
                context.checkNotLost();
                execute(work, 0);
                work.askMembers();
            }
        } catch (Throwable e) {
            work.failure = new Failure(e);
        } finally {
            // A task's interrupt is for neither its releases nor the next task. A waiter runs no task, and keeps its
            // own.
            if (work.sort != Work.Sort.DRIVER) {
                Thread.interrupted();
            }
            endActive(work);
        }
    }

    final void execute(Work work, long stream) {
        switch (work.sort) {
            case HOST -> Callback.run(work, work.holds, Objects.requireNonNull(work.task));
            case FOREIGN ->
                context.runForeign(
                        (revision, handle, on) ->
                                Callback.run(work, Holds.NONE, () -> work.operation.issue(revision, handle, on)),
                        stream);
            default -> context.run(work.operation, stream);
        }
    }

    /** Ends active work that is not, or no longer, on the device. */
    final void endActive(Work work) {
        try {
            synchronized (this) {
                work.state = Work.State.ENDING;
                noteAnyFailure(work);
            }
        } finally {
            work.letGo();
            synchronized (this) {
                work.markEnded();
                active = null;
                advance();
            }
            work.wakeWaiters();
        }
    }

    /** For a waiter, now and then, in case the thread that was to move the queue on could not. */
    final synchronized void nudge() {
        advance();
    }

    /** Under the monitor, after any change: starts what can start, and wakes those who wait on the monitor. */
    final void advance() {
        repair();
        if (waiters > 0) {
            notifyAll();
        }
        noteIfIdle();
        if (!workerScheduled && nextToStart() != null) {
            context.threads().workers().execute(worker);
            workerScheduled = true;
        }
    }

    /** Under the monitor. */
    final boolean await(BooleanSupplier condition, Duration limit) {
        waiters++;
        try {
            return Waits.onMonitor(this, condition, limit);
        } finally {
            waiters--;
        }
    }

    private void orderAfterOtherUsers(Work work) {
        work.holds.forEachAccess(access -> {
            for (Prerequisite prerequisite : access.allocation().prerequisites(identity())) {
                Work earlier = (Work) prerequisite;
                if (!follows(earlier) && !waitOnDevice(earlier)) {
                    gateOn(earlier, work);
                }
            }
        });
    }

    /** With a dependant, the gate keeps the other's failure to itself, unless that may still be using the memory. */
    private void gateOn(Work other, @Nullable Work dependant) {
        Work gate = Work.gate();
        gate.awaited = other;
        var _ = other.whenSettled().thenRun(() -> {
            Failure failure = other.failure;
            if (failure != null && dependant != null && !other.hasEnded()) {
                dependant.failure = new Failure(failure.cause);
            }
            open(gate, failure == null || dependant != null ? null : failure.cause);
        });
        submit(gate);
    }

    private synchronized void open(Work gate, @Nullable Throwable failure) {
        if (failure != null) {
            gate.failure = new Failure(failure);
        }
        gate.gateOpen = true;
        advance();
    }

    private static Throwable unwrap(Throwable thrown) {
        return thrown instanceof CompletionException ? Objects.requireNonNullElse(thrown.getCause(), thrown) : thrown;
    }

    private void admit(Work work) {
        if (backlog.size() >= LONGEST_BACKLOG && !work.privileged && RunningWork.current() == null) {
            await(() -> backlog.size() < LONGEST_BACKLOG, Waits.FOREVER);
        }
        if (!work.privileged) {
            checkOpen();
        } else if (capture != null) {
            throw Recorder.cannotCapture("Waiting for a DLPack consumer on the capturing stream");
        }
        if (!busy) { // Before the check, so that a driver that is leaving sees this queue, or this sees it leave.
            device.addBusy(this);
            busy = true;
        }
        context.checkReady();
    }

    /** Says whether the work is active, and this thread's to start. */
    private boolean enqueue(Work work) {
        boolean now = startsOnCaller(work);
        work.sequence = ++sequence;
        if (now) {
            activate(work);
            return true;
        }
        backlog.add(work);
        try {
            advance();
        } catch (RuntimeException | Error e) { // No thread could be started for it.
            backlog.remove(work);
            throw e;
        }
        gates += work.sort == Work.Sort.GATE ? 1 : 0;
        return false;
    }

    private void activate(Work work) {
        if (work.failure == null) {
            work.failure = failedRanges.pass(work);
        }
        work.state = Work.State.ACTIVE;
        active = work;
    }

    private @Nullable Work nextToStart() {
        Work first = backlog.first();
        if (first == null || active != null) {
            return null;
        }
        if (first.isGivenUp() && (first.sort == Work.Sort.GATE || first.sort == Work.Sort.HOST)) {
            return first;
        }
        return (first.sort == Work.Sort.GATE ? first.gateOpen : mayStart(first)) ? first : null;
    }

    private void runBacklog() {
        try {
            for (int count = 0; count < TURN; count++) {
                Work work = takeFromBacklog(null);
                if (work == null) {
                    return;
                }
                start(work, false);
            }
        } finally {
            synchronized (this) {
                workerScheduled = false;
                advance();
            }
        }
    }

    /** @param only the work to take if it is next, or null for any */
    private synchronized @Nullable Work takeFromBacklog(@Nullable Work only) {
        Work work = nextToStart();
        if (work == null || (only != null && work != only)) {
            return null;
        }
        activate(work);
        backlog.remove(work);
        gates -= work.sort == Work.Sort.GATE ? 1 : 0;
        return work;
    }

    private synchronized @Nullable Work newestUnsettled(long upTo) {
        Work newest = newestUnsettled(backlog, upTo);
        if (newest == null && active != null && active.sequence <= upTo && !active.isSettled()) {
            newest = active;
        }
        return newest != null ? newest : newestUnsettled(inFlight, upTo);
    }

    private static @Nullable Work newestUnsettled(WorkList list, long upTo) {
        Work first = list.first();
        Work work = first != null && first.sequence <= upTo ? list.last() : null;
        while (work != null && (work.sequence > upTo || work.isSettled())) {
            work = work.previous;
        }
        return work;
    }

    private void noteIfIdle() {
        if (active != null || !backlog.isEmpty() || !inFlight.isEmpty()) {
            return;
        }
        failedRanges.forgetReported();
        if (closed && capture == null) {
            lease.close(); // Its release only queues a task for the reaper.
        }
        if (busy) {
            busy = false;
            device.removeBusy(this);
        }
    }
}
