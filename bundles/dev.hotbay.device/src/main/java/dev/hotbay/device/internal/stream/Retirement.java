package dev.hotbay.device.internal.stream;

import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.DriverGoneException;
import dev.hotbay.device.internal.driver.Reaper;
import dev.hotbay.device.internal.driver.VendorContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Asks the device about a vendor queue's work in flight, and ends what has passed, failed or stuck. One thread at a time
 * polls. The monitor is the queue's.
 */
final class Retirement {
    /** Polls that fail for this long may mean a fault that sticks, though the driver does not know its code as one. */
    private static final Duration HOPELESS = Duration.ofSeconds(30);

    /** How long an abort has to get a stream moving again. Not every vendor has one. */
    private static final Duration ABORT = Duration.ofSeconds(1);

    private final VendorQueue queue;
    private final VendorContext context;
    private final WorkList inFlight;
    private final VendorStream stream;
    private final EventTrail trail;
    private final Stall failingPolls = new Stall();
    private final Stall unprobed = new Stall();
    private final Stall doomed = new Stall();
    private boolean polling;

    Retirement(VendorQueue queue, VendorStream stream, EventTrail trail) {
        this.queue = queue;
        this.stream = stream;
        this.trail = trail;
        context = queue.context;
        inFlight = queue.inFlight;
    }

    /** Ends the work that the device has finished, unless another thread is doing so. */
    void poll(long needed) {
        synchronized (queue) {
            // Vendors forbid asking about a stream that is being captured.
            if (polling || inFlight.isEmpty() || queue.capture() != null) {
                return;
            }
            polling = true;
        }
        List<Work> settled = List.of();
        try {
            query(needed);
            settled = retire();
            if (settled.isEmpty()) {
                settled = giveUpIfStuck();
            }
        } finally {
            synchronized (queue) {
                polling = false;
                queue.advance();
            }
            settled.forEach(Work::wakeWaiters);
        }
    }

    /** Under the monitor. */
    boolean isPolling() {
        return polling;
    }

    private void query(long needed) {
        try {
            if (context.link().traits().pollsBreakCaptures() && stream.isCapturedByOthers()) {
                return;
            }
            if (context.lost() == null) {
                context.run((revision, device, _) -> trail.query(revision.streams(), device, needed), 0);
                failingPolls.end();
                unprobed.end();
                return;
            }
        } catch (DriverGoneException e) {
            // Clearing a block is never refused, so it may have begun after the leaving driver found all queues idle.
            if (!trail.passBySynchronizing()) {
                noteFailedPoll(e);
            }
        } catch (RuntimeException e) {
            noteFailedPoll(e);
        }
        DeviceLostException lost = context.lost();
        if (lost != null) {
            Failure failure = new Failure(lost);
            synchronized (queue) {
                for (Work work = inFlight.first(); work != null; work = work.next) {
                    work.failure = failure;
                }
                trail.passAll();
            }
        }
    }

    /** The work may still be running, so it keeps what it holds, and reports this when it ends. */
    private void noteFailedPoll(RuntimeException cause) {
        failingPolls.hasLasted(ABORT);
        synchronized (queue) {
            Work oldest = Objects.requireNonNull(inFlight.first());
            if (oldest.failure == null) {
                oldest.failure = new Failure(cause);
            }
        }
        if (unprobed.hasLasted(HOPELESS)) {
            unprobed.end();
            context.probe();
        }
    }

    /** Ends the work that the stream has passed, and gives it. */
    private List<Work> retire() {
        List<Work> ended = new ArrayList<>();
        synchronized (queue) {
            long passed = trail.passed();
            for (Work work = inFlight.first();
                    work != null && (work.sequence <= passed || !work.onDevice);
                    work = work.next) {
                ended.add(work);
                work.state = Work.State.ENDING;
            }
        }
        if (ended.isEmpty()) {
            return ended;
        }
        doomed.end();
        boolean anyFailed = false;
        for (Work work : ended) {
            Reaper.runLogged(work::askMembers);
            anyFailed |= work.failure != null;
        }
        if (anyFailed) {
            synchronized (queue) {
                spreadFailures();
            }
        }
        ended.forEach(Work::letGo);
        synchronized (queue) {
            for (Work work : ended) {
                inFlight.remove(work);
                work.markEnded();
            }
            queue.advance();
        }
        return ended;
    }

    /** Under the monitor. The vendor has later work already, which cannot be taken back. What depends on the failure fails with it. */
    private void spreadFailures() {
        Work active = queue.active;
        for (Work work = inFlight.first(); work != null; work = work.next) {
            if (work.failure == null && work.onDevice) {
                work.failure = queue.failedRanges.pass(work);
            }
            queue.noteAnyFailure(work);
        }
        if (active != null && active.failure == null) {
            active.failure = queue.failedRanges.pass(active);
        }
    }

    /** Fails all the work for its waiters, if the oldest is known to have failed and the stream has still not moved. */
    private List<Work> giveUpIfStuck() {
        Work oldest;
        synchronized (queue) {
            oldest = Objects.requireNonNull(inFlight.first());
        }
        Failure failure = failingPolls.isGoing() || oldest.isGivenUp() ? oldest.failure : null;
        if (failure == null && oldest.sort == Work.Sort.FOREIGN) {
            RuntimeException cause = oldest.holds.memberFailure();
            failure = cause == null ? null : new Failure(cause);
        }
        if (failure == null) {
            doomed.end();
        }
        if (failure == null || !doomed.hasLasted(ABORT)) {
            return List.of();
        }
        synchronized (queue) {
            List<Work> stuck = queue.pending();
            stuck.removeIf(Work::isGivenUp);
            // Work that came after the failure was reported fails anew.
            Failure shared = failure.thrownBySynchronize ? new Failure(failure.cause) : failure;
            for (Work work : stuck.reversed()) {
                work.giveUp(shared);
                queue.noteAnyFailure(work);
            }
            return stuck;
        }
    }
}
