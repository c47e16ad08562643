package dev.hotbay.device.internal.stream;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.internal.driver.DeviceThreads;
import dev.hotbay.device.internal.driver.Operation;
import dev.hotbay.device.internal.driver.Revision;
import dev.hotbay.device.internal.driver.RunningWork;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.driver.Waits;
import dev.hotbay.device.spi.StreamQueries;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A stream of the vendor's. Work skips the backlog, and is handed over on the thread that queues it, unless Java code or
 * a gate is ahead of it. It is then <em>in flight</em> until a poll sees its end.
 */
final class VendorQueue extends WorkQueue {
    /** A busy producer retires work itself this often, which keeps memory coming back. */
    private static final int RETIRE_EVERY = 128;

    private final VendorStream stream;
    private final EventTrail trail;
    private final Retirement retirement;
    private final Object identity;

    /** The newest work that someone waits for. */
    private volatile long wanted;

    /** The last work on a vendor stream that was replaced, which later work must not overtake. */
    private long replacedAfter;

    /** A callback has had the handle, and its library may have kept it, as cuBLAS does. */
    private volatile boolean seenByCallback;

    private boolean watched;

    VendorQueue(DeviceQueues device, String scope, VendorStream stream) {
        super(device, scope);
        this.stream = stream;
        trail = new EventTrail(context, stream, device.events());
        retirement = new Retirement(this, stream, trail);
        identity = identityOf(context, stream.handle());
    }

    @Override
    public long handle() {
        return stream.handle();
    }

    @Override
    public long exposeHandle() {
        synchronized (this) {
            if (capture() != null || RunningWork.current() != null) {
                stream.expose();
                return handle();
            }
            Work newest = backlog.isEmpty() ? active : backlog.last();
            if (newest != null) {
                await(() -> newest.state == Work.State.IN_FLIGHT || newest.hasEnded(), Waits.FOREVER);
            }
        }
        if (!stream.isShared()) {
            stream.expose();
            if (context.state() == DeviceState.READY && !trail.isCovered(Long.MAX_VALUE)) {
                poll(Long.MAX_VALUE); // Which records an event ahead of what the caller will queue.
            }
        }
        return handle();
    }

    @Override
    public Object identity() {
        return identity;
    }

    @Override
    public boolean isShared() {
        return stream.isShared() || seenByCallback;
    }

    @Override
    public boolean isPerThread() {
        return stream.isPerThread();
    }

    /** On HIP, a stream whose capture failed stays invalid. */
    @Override
    public boolean recoverFromCapture() {
        if (stream.captureStatus() == StreamQueries.CaptureStatus.NONE) {
            return true;
        }
        if (!stream.isWrapped()) {
            stream.replace();
            synchronized (this) {
                Work last = inFlight.last();
                replacedAfter = last != null ? last.sequence : 0;
            }
        }
        return !stream.isWrapped();
    }

    @Override
    void poll(long needed) {
        retirement.poll(needed);
    }

    @Override
    synchronized void expedite(long needed) {
        wanted = Math.max(wanted, needed);
        if (isAwaited()) {
            device.poller().expedite(this);
        }
    }

    @Override
    boolean startsOnCaller(Work work) {
        boolean now = (work.sort == Work.Sort.DRIVER || work.sort == Work.Sort.FOREIGN)
                && !work.deferred
                && active == null
                && backlog.isEmpty()
                && !hasInFlightUpTo(replacedAfter);
        stream.checkThread(now);
        return now;
    }

    @Override
    boolean startsOnWaiter(Work work) {
        return false;
    }

    @Override
    boolean mayStart(Work work) {
        long mustHaveEnded = work.sort == Work.Sort.HOST ? work.sequence : replacedAfter;
        if (hasInFlightUpTo(mustHaveEnded)) {
            if (wanted < mustHaveEnded) {
                expedite(mustHaveEnded);
            }
            return false;
        }
        return capture() == null;
    }

    @Override
    void start(Work work, boolean onCaller) {
        if (work.sort == Work.Sort.HOST || work.sort == Work.Sort.GATE) {
            runHere(work);
        } else if (work.failure != null) {
            work.tellMembersIfSkipped();
            skip(work);
        } else if (context.isCallableHere()) {
            issue(work, onCaller);
        } else {
            issueFromVirtualThread(work);
        }
    }

    @Override
    void repair() {
        if (active != null && active.orphaned) {
            moveInFlight(active, true);
        }
        if (!watched && !inFlight.isEmpty()) {
            device.poller().watch(this);
            watched = true;
        }
    }

    @Override
    boolean waitOnDevice(Work other) {
        if (!(other.queue() instanceof VendorQueue source) || !canWaitForEventsOf(source.context)) {
            return false;
        }
        synchronized (this) {
            if (active != null || !backlog.isEmpty()) {
                return false; // By the time that it was handed over, the other stream might be capturing.
            }
        }
        EventPool.Event event = source.shareEventAfter(other);
        if (event == null) {
            return other.hasEnded();
        }
        try (Lease held = event.lease()) {
            Operation wait = (revision, context, on) -> revision.streams().waitForEvent(context, on, event.handle());
            submit(Work.single(wait, Long.MAX_VALUE, Holds.sharing(held)));
            return true;
        } catch (HotbayException refused) {
            context.checkNotLost();
            return false; // Another library has begun to capture that stream unseen, and the host can still wait.
        }
    }

    @Override
    boolean isQuiet() {
        return !retirement.isPolling() && (active == null || active.sort == Work.Sort.HOST);
    }

    @Override
    void beforeCapture() {
        trail.awaitRecording();
        stream.checkNotCapturedByOthers();
        trail.cover();
    }

    @Override
    boolean isFrozenByThisThread() {
        Recorder recorder = capture();
        return recorder != null && recorder.wasBegunByThisThread();
    }

    @Override
    void destroy() {
        stream.destroy();
    }

    long wanted() {
        return wanted;
    }

    /** For the poller: runs the action, under the monitor, unless someone still waits for work in flight. */
    synchronized void ifNotAwaited(Runnable action) {
        if (!isAwaited()) {
            action.run();
        }
    }

    /** For the poller: runs the action, under the monitor, if nothing is in flight. It is then not watched. */
    synchronized void ifNothingInFlight(Runnable action) {
        if (inFlight.isEmpty()) {
            watched = false;
            action.run();
        }
    }

    /** Lends the event that this stream will pass next. */
    EventPool.@Nullable Event shareNextEvent() {
        return capture() == null ? trail.shareOldest() : null;
    }

    private boolean isAwaited() {
        return hasInFlightUpTo(wanted);
    }

    private boolean hasInFlightUpTo(long sequence) {
        Work oldest = inFlight.first();
        return oldest != null && oldest.sequence <= sequence;
    }

    private boolean canWaitForEventsOf(VendorContext other) {
        return other == context
                || (other.link() == context.link() && context.link().traits().eventsSpanDevices());
    }

    /** HIP refuses a wait for an event of a stream that has since begun to capture. */
    private EventPool.@Nullable Event shareEventAfter(Work work) {
        if (work.state != Work.State.IN_FLIGHT || work.failure != null || capture() != null) {
            return null;
        }
        if (!isClosed() && stream.isCapturedByOthers()) {
            return null;
        }
        return trail.share(
                work.sequence,
                () -> capture() == null
                        && (!stream.isShared() || stream.captureStatus() == StreamQueries.CaptureStatus.NONE));
    }

    private void issueFromVirtualThread(Work work) {
        DeviceThreads threads = context.threads();
        (work.sort == Work.Sort.FOREIGN ? threads.workers() : threads.driverCalls()).run(() -> issue(work, true));
    }

    private void issue(Work work, boolean onCaller) {
        Throwable refusal = null;
        try {
            // The context is entered once: by the driver for a single call, and here for several.
            if (stream.isShared() || work.marker || (work.isLengthy() && trail.wantsCover())) {
                Operation all = (revision, device, _) -> revision.driver().withContext(device, () -> handOver(work));
                if (work.sort == Work.Sort.FOREIGN) {
                    context.runForeign(all, 0);
                } else {
                    context.run(all, 0);
                }
            } else {
                handOver(work);
            }
        } catch (Throwable e) {
            refusal = e;
        }
        try {
            if (refusal != null && !onCaller) {
                work.failure = new Failure(refusal);
            }
        } finally {
            if (work.onDevice) {
                launch(work, true);
            } else {
                skip(work);
            }
        }
        if (refusal != null && onCaller) {
            throw Work.unchecked(refusal);
        }
    }

    private void handOver(Work work) {
        stream.checkNotCapturedByOthers();
        if (work.isLengthy()) {
            trail.coverIfCheap();
        }
        if (work.sort == Work.Sort.FOREIGN) {
            seenByCallback = true;
            if (!work.holds.members().isEmpty()) {
                work.freesHeldBack = context.reaper().holdFreesBack();
            }
        }
        work.onDevice = !work.atomic;
        try {
            if (work.operation instanceof Operation.Recording operation) {
                context.run((revision, device, on) -> issueRecording(work, operation, revision, device, on), handle());
            } else {
                execute(work, handle());
            }
            work.onDevice = true;
        } finally {
            // A wrapped stream's owner may destroy or capture it at any time after this work, so it gets its event now.
            if (work.onDevice && (work.marker || stream.isWrapped())) {
                trail.coverNew(work.sequence);
            }
        }
    }

    private void issueRecording(Work work, Operation.Recording operation, Revision revision, long device, long on) {
        boolean issued = operation.canRecord(revision)
                && trail.coverIfCheap(work.sequence, event -> {
                    operation.issueAndRecord(revision, device, on, event);
                    work.onDevice = true;
                });
        if (!issued) {
            operation.issue(revision, device, on);
        }
    }

    /** Ends active work that the vendor was not given, in its turn: memory may have been reused in the stream's order. */
    private void skip(Work work) {
        boolean first;
        synchronized (this) {
            first = inFlight.isEmpty();
        }
        if (first) {
            endActive(work);
        } else {
            launch(work, false);
        }
    }

    private void launch(Work work, boolean onDevice) {
        boolean crowded;
        synchronized (this) {
            moveInFlight(work, onDevice);
            noteAnyFailure(work);
            advance();
            if (work.sequence <= wanted && inFlight.size() == 1) {
                device.poller().expedite(this);
            }
            crowded = inFlight.size() % RETIRE_EVERY == 0;
        }
        if (crowded) {
            poll(0);
        }
    }

    private void moveInFlight(Work work, boolean onDevice) {
        if (onDevice) {
            trail.noteIssued(work.sequence);
        }
        inFlight.add(work);
        work.onDevice = onDevice;
        work.state = Work.State.IN_FLIGHT;
        active = null;
    }

    /** Of the JDK's own types: a record's {@code equals} would leave this bundle's in a soft cache of the JDK. */
    private static Object identityOf(VendorContext context, long handle) {
        return Map.entry(context, handle);
    }
}
