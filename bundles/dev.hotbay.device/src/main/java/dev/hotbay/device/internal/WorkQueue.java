package dev.hotbay.device.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.Lease;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.spi.Owned;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The order of one stream's work.
 *
 * <p>Work goes from the <em>backlog</em>, through being <em>active</em> on some thread, to being <em>in flight</em> on
 * the vendor's stream. A software stream has no third stage: a worker runs its backlog. A vendor's stream skips the
 * first, and takes work on the caller's thread, unless Java code is queued ahead. No callback, deleter or release
 * action runs under this monitor.
 */
final class WorkQueue implements AutoCloseable {
    /** A producer that is this far ahead waits, as it would for a vendor's full launch queue. */
    private static final int LONGEST_BACKLOG = 1 << 16;
    /** A busy producer retires work itself this often, which keeps the number of events small. */
    private static final int RETIRE_EVERY = 128;
    /** CUDA's and HIP's number for a stream that is another one on each OS thread. */
    private static final long PER_THREAD_STREAM = 2;

    final DeviceCore device;
    final boolean software;
    final long handle;
    final String scope;

    private final Lease lease;
    private final long creator = Thread.currentThread().threadId();
    private final ArrayDeque<Work> backlog = new ArrayDeque<>();
    private final InFlight inFlight;
    private @Nullable Work active;
    private @Nullable Work last;
    private @Nullable Work lastIssued;
    private @Nullable Work watchedByStage;
    private @Nullable RuntimeException unreported;
    private volatile @Nullable Recording recording;
    private boolean workerScheduled;
    private boolean retiring;
    private boolean polled;
    private boolean closed;
    private int waiters;

    private WorkQueue(DeviceCore device, String scope, long handle, @Nullable Runnable destroy) {
        this.device = device;
        this.scope = scope;
        this.handle = handle;
        software = !device.nativeStreams;
        inFlight = new InFlight(device, handle);
        lease = Lease.of(() -> {
            if (destroy != null) {
                device.reaper.later(destroy);
            }
        });
    }

    static WorkQueue create(DeviceCore device, String scope) {
        if (!device.nativeStreams) {
            return wrap(device, scope, 0);
        }
        device.context.checkReady();
        Owned stream = device.context.create(
                0, (revision, context) -> revision.streams().createStream(context));
        return new WorkQueue(device, scope, stream.handle(), stream.release()).listed();
    }

    static WorkQueue wrap(DeviceCore device, String scope, long handle) {
        device.context.checkReady();
        return new WorkQueue(device, scope, handle, null).listed();
    }

    /** Queues or records work. If it throws, the work holds nothing, unless the vendor may be running part of it. */
    Completion submit(Work work) {
        work.assignTo(this);
        Recording capture;
        boolean deferred = false;
        try {
            synchronized (this) {
                if (backlog.size() >= LONGEST_BACKLOG && !Holds.isInsideQueuedWork()) {
                    await(() -> backlog.size() < LONGEST_BACKLOG, Waits.FOREVER);
                }
                checkUsable();
                capture = recording;
                if (capture == null) {
                    deferred = software
                            || work.blocks
                            || work.sort == Work.Sort.HOST
                            || active != null
                            || !backlog.isEmpty();
                    if (handle == PER_THREAD_STREAM) {
                        checkStaysOnItsThread(deferred);
                    }
                    last = work;
                    if (deferred) {
                        backlog.add(work);
                        wakeWorker();
                    } else {
                        activate(work);
                    }
                }
            }
        } catch (RuntimeException e) {
            work.finish();
            throw e;
        }
        if (capture != null) {
            return capture.add(work);
        }
        if (deferred) {
            return work;
        }
        return device.context.needsPlatformThread()
                ? device.runtime.background.onPlatformThread(() -> issueOrThrow(work))
                : issueOrThrow(work);
    }

    private Work issueOrThrow(Work work) {
        RuntimeException failure = issue(work, false);
        if (failure != null) {
            throw failure;
        }
        return work;
    }

    /** Ends the work that the device has finished. */
    void retire() {
        if (software) {
            return;
        }
        List<Work> ended;
        synchronized (this) {
            // Vendors forbid asking about a stream that is being captured.
            if (retiring || inFlight.work.isEmpty() || recording != null) {
                return;
            }
            ended = inFlight.takeEnded();
            if (ended.isEmpty()) {
                RuntimeException failure = inFlight.stuckOn();
                if (failure != null) {
                    noteFailure(failure);
                    pending().forEach(work -> work.giveUp(failure));
                }
                return;
            }
            retiring = true;
            for (Work work : ended) {
                noteFailure(work.failure);
            }
        }
        try {
            ended.forEach(Work::finish);
        } finally {
            synchronized (this) {
                retiring = false;
            }
            tidyIfIdle();
        }
    }

    /** The poller's visit. During a capture on the device it asks only for those who wait on a stage. */
    void poll() {
        boolean wanted;
        synchronized (this) {
            if (inFlight.work.isEmpty()) {
                polled = false;
                device.runtime.poller.remove(this);
                return;
            }
            wanted = watchedByStage != null && !watchedByStage.hasEnded();
        }
        if (wanted || !device.isCapturing()) {
            retire();
        }
    }

    synchronized void pollDuringCaptures() {
        // Watching the newest work covers all that is before it.
        watchedByStage = last;
    }

    synchronized InFlight.@Nullable SharedEvent shareEventOf(Work work) {
        return inFlight.shareEventOf(work);
    }

    /** Waits for what has been queued so far. */
    void awaitQueued() {
        Work newest;
        synchronized (this) {
            newest = last;
        }
        if (newest != null) {
            newest.awaitDone();
        }
        synchronized (this) { // Work that a vendor refused ends at once, ahead of its turn.
            newest = newest != null && !newest.issued ? lastIssued : null;
        }
        if (newest != null) {
            newest.awaitDone();
        }
    }

    /** Waits until the vendor has been given what has been queued so far. */
    synchronized void awaitIssued() {
        Work newest = last;
        if (newest != null && !software && recording == null && !Holds.isInsideQueuedWork()) {
            await(() -> newest.issued || newest.hasEnded(), Waits.FOREVER);
        }
    }

    synchronized @Nullable RuntimeException takeFailure() {
        RuntimeException failure = unreported;
        unreported = null;
        return failure;
    }

    synchronized boolean isIdle() {
        return active == null && !retiring && backlog.isEmpty() && inFlight.work.isEmpty();
    }

    /** Unfinished work, oldest first. */
    synchronized List<Work> pending() {
        List<Work> all = new ArrayList<>(inFlight.work);
        if (active != null) {
            all.add(active);
        }
        all.addAll(backlog);
        return all;
    }

    /** Looks at the backlog and the work in flight, neither of which lets go of anything meanwhile. */
    synchronized <T> @Nullable T inspect(BiFunction<ArrayDeque<Work>, ArrayDeque<Work>, @Nullable T> look) {
        return look.apply(inFlight.work, backlog);
    }

    synchronized Lease lease() {
        checkOpen();
        return lease.share();
    }

    @Nullable
    Recording recording() {
        return recording;
    }

    /** Hands the stream to a capture, once no thread is in the middle of giving the vendor work. */
    synchronized void beginRecording(Recording capture) {
        if (!await(() -> software || active == null || active.sort == Work.Sort.HOST, Waits.VENDOR_CALL)) {
            throw new WaitTimeoutException("A capture cannot begin while foreign work is being queued on its stream.");
        }
        checkUsable();
        if (recording != null) {
            throw new IllegalStateException("This stream is already being captured. End that capture first.");
        }
        recording = capture;
    }

    void endRecording() {
        synchronized (this) {
            recording = null;
            wakeWorker();
        }
        tidyIfIdle();
    }

    void abandonCapture() {
        Recording capture = recording;
        if (capture != null) {
            capture.close();
        }
    }

    /** A vendor's stream cannot be asked about its earlier work, or be given more, until its capture ends. */
    void checkNotFrozenByThisThread() {
        Recording capture = recording;
        if (capture != null && !software && capture.wasBegunByThisThread() && !isIdle()) {
            throw new IllegalStateException("Cannot wait for work that was queued on a stream before its open capture."
                    + " Synchronise the stream before the capture, or end the capture first.");
        }
    }

    synchronized void checkOpen() {
        if (closed) {
            throw closedError();
        }
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        abandonCapture();
        tidyIfIdle();
    }

    private void checkStaysOnItsThread(boolean deferred) {
        if (deferred
                || Thread.currentThread().isVirtual()
                || Thread.currentThread().threadId() != creator) {
            throw new IllegalStateException("The per-thread default stream takes only work that the platform thread"
                    + " which wrapped it can hand over at once. Use a stream of its own.");
        }
    }

    private IllegalStateException closedError() {
        return new IllegalStateException("This stream on " + device.id + " is closed.");
    }

    private WorkQueue listed() {
        device.queues.add(this);
        return this;
    }

    private void checkUsable() {
        if (closed) {
            throw closedError();
        }
        device.context.checkReady();
    }

    private void activate(Work work) {
        active = work;
        if (!software && work.sort != Work.Sort.HOST && work.event == null) {
            work.event = inFlight.spareEvent();
        }
    }

    private void wakeWorker() {
        if (!workerScheduled && mayTakeFromBacklog()) {
            device.runtime.background.execute(this::runBacklog);
            workerScheduled = true;
        }
    }

    private boolean mayTakeFromBacklog() {
        return active == null && !backlog.isEmpty() && (software || recording == null);
    }

    private void runBacklog() {
        for (Work work = nextFromBacklog(); work != null; work = nextFromBacklog()) {
            if (software || work.sort == Work.Sort.HOST) {
                runHere(work);
            } else {
                issue(work, true);
            }
        }
    }

    private synchronized @Nullable Work nextFromBacklog() {
        workerScheduled = mayTakeFromBacklog();
        if (!workerScheduled) {
            return null;
        }
        Work work = backlog.remove();
        activate(work);
        return work;
    }

    private void runHere(Work work) {
        try {
            Work before;
            synchronized (this) {
                before = lastIssued;
            }
            if (before != null) {
                before.awaitEnd();
            }
            work.checkNotGivenUp();
            device.context.checkNotLost();
            if (work.task != null) {
                work.holds.runCallback(work.task);
            } else {
                device.context.run(work.operation, 0, work.sort);
            }
            work.askMembers();
        } catch (Throwable e) {
            work.failure = Work.unchecked(e);
        }
        if (work.failure != null) {
            synchronized (this) {
                noteFailure(work.failure);
            }
        }
        Thread.interrupted(); // A task's interrupt is not the next one's.
        work.finish();
        deactivate();
    }

    /** Gives the vendor the work and an event after it, and returns the failure if there was one. */
    private @Nullable RuntimeException issue(Work work, boolean deferred) {
        RuntimeException failure = null;
        boolean started = false;
        boolean recorded = false;
        try (Revision revision = device.context.link.enter()) {
            work.checkNotGivenUp();
            long context = device.context.handle(revision);
            if (work.event == null) {
                work.event =
                        device.context.create(0, (same, _) -> same.streams().createEvent(context, false));
            }
            if (work.sort == Work.Sort.FOREIGN) {
                failure = issueForeign(work, revision, context);
            } else {
                work.operation.issue(revision, context, handle);
            }
            started = true;
            revision.streams()
                    .recordEvent(context, Objects.requireNonNull(work.event).handle(), handle);
            recorded = true;
        } catch (Throwable e) {
            failure = failure != null ? failure : Work.unchecked(e);
            if (e instanceof DeviceLostException lost) {
                device.context.markLost(lost);
            }
        }
        boolean crowded;
        synchronized (this) {
            if (deferred) {
                work.failure = failure;
                noteFailure(started ? null : failure); // Work in flight is noted when it retires.
            }
            if (!recorded) {
                inFlight.recycleEventOf(work);
            }
            crowded = started && launch(work);
        }
        if (!started) {
            work.finish();
            deactivate();
        } else if (crowded) {
            retire();
        }
        return failure;
    }

    private @Nullable RuntimeException issueForeign(Work work, Revision revision, long context) {
        try {
            work.operation.issue(revision, context, handle);
            return null;
        } catch (Throwable e) {
            return Work.unchecked(e);
        }
    }

    /** Moves the active work in flight, and says whether it is time to retire some. */
    private boolean launch(Work work) {
        work.issued = true;
        lastIssued = work;
        inFlight.work.add(work);
        if (!polled) {
            polled = true;
            device.runtime.poller.add(this);
        }
        advance();
        return inFlight.work.size() % RETIRE_EVERY == 0;
    }

    private void deactivate() {
        synchronized (this) {
            advance();
        }
        tidyIfIdle();
    }

    private void advance() {
        active = null;
        wakeWorker();
        if (waiters > 0) {
            notifyAll();
        }
    }

    private void noteFailure(@Nullable RuntimeException failure) {
        if (unreported == null) {
            unreported = failure;
        }
    }

    private boolean await(BooleanSupplier condition, Duration limit) {
        waiters++;
        try {
            return Waits.onMonitor(this, condition, limit);
        } finally {
            waiters--;
        }
    }

    private void tidyIfIdle() {
        synchronized (this) {
            if (!isIdle()) {
                return;
            }
            last = null; // Their failures' stack traces would keep classes loaded.
            lastIssued = null;
            watchedByStage = null;
            if (!closed || recording != null) {
                return;
            }
            inFlight.releaseEvents();
        }
        lease.close();
        device.queues.remove(this);
    }
}
