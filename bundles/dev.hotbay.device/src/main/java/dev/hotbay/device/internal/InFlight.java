package dev.hotbay.device.internal;

import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.Lease;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.Streams;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The work that a vendor's stream has been given, with the events that tell when it ends. Its queue guards it. */
final class InFlight {
    /** Polls that fail for this long mean a fault that sticks, though the driver does not know its code as one. */
    private static final long HOPELESS_NANOS = 30_000_000_000L;
    /** How long an abort has to get a stream moving again. Not every vendor has one. */
    private static final long ABORT_NANOS = 1_000_000_000;

    final ArrayDeque<Work> work = new ArrayDeque<>();

    private final DeviceCore device;
    private final long stream;
    private final ArrayDeque<Owned> spareEvents = new ArrayDeque<>();
    private @Nullable Long failingSince;
    private @Nullable Long doomedSince;

    InFlight(DeviceCore device, long stream) {
        this.device = device;
        this.stream = stream;
    }

    @Nullable
    Owned spareEvent() {
        return spareEvents.pollLast();
    }

    void recycleEventOf(Work ended) {
        if (ended.event != null && ended.eventLease == null) {
            spareEvents.add(ended.event);
        }
        ended.event = null;
    }

    /** Lends a work's event to another stream. Null if there is none to wait for. */
    @Nullable
    SharedEvent shareEventOf(Work source) {
        Owned event = source.event;
        if (event == null || !source.issued) {
            return null;
        }
        if (source.eventLease == null) {
            source.eventLease = Lease.of(() -> device.reaper.later(event.release()));
        }
        return new SharedEvent(event.handle(), source.eventLease.share());
    }

    /** Asks the device, and removes the work that has ended. */
    List<Work> takeEnded() {
        int count = countEnded();
        if (count == 0) {
            return List.of();
        }
        doomedSince = null;
        List<Work> ended = new ArrayList<>(count);
        while (ended.size() < count) {
            Work next = work.remove();
            recycleEventOf(next);
            next.askMembers();
            ended.add(next);
        }
        return ended;
    }

    /** The failure of the oldest work, if it is known to have failed and the stream has still not moved. */
    @Nullable
    RuntimeException stuckOn() {
        Work oldest = work.getFirst();
        RuntimeException failure = failingSince != null
                ? oldest.failure
                : oldest.sort == Work.Sort.FOREIGN ? oldest.holds.memberFailure() : null;
        if (failure == null) {
            doomedSince = null;
            return null;
        }
        doomedSince = doomedSince != null ? doomedSince : System.nanoTime();
        return System.nanoTime() - doomedSince > ABORT_NANOS ? failure : null;
    }

    void releaseEvents() {
        spareEvents.forEach(event -> device.reaper.later(event.release()));
        spareEvents.clear();
    }

    private int countEnded() {
        DeviceLostException lost = device.context.lost();
        if (lost != null) { // A dead context touches no memory any more.
            work.forEach(each -> each.failure = lost);
            return work.size();
        }
        try {
            int count = device.context.call((revision, context) -> poll(revision.streams(), context));
            failingSince = null;
            return count;
        } catch (RuntimeException e) {
            failingSince = failingSince != null ? failingSince : System.nanoTime();
            if (e instanceof DeviceLostException || System.nanoTime() - failingSince > HOPELESS_NANOS) {
                device.context.markLost(e);
                return countEnded();
            }
            // The work may still be running, so it keeps what it holds, and reports this when it ends.
            work.getFirst().failure = e;
            return 0;
        }
    }

    private int poll(Streams streams, long context) {
        if (hasEnded(work.getLast(), streams, context)) {
            return work.size();
        }
        int count = 0;
        for (Work each : work) {
            if (count == work.size() - 1 || !hasEnded(each, streams, context)) {
                break;
            }
            count++;
        }
        return count;
    }

    private boolean hasEnded(Work each, Streams streams, long context) {
        return each.event != null
                ? streams.isEventDone(context, each.event.handle())
                : streams.isStreamIdle(context, stream);
    }

    record SharedEvent(long handle, Lease lease) {}
}
