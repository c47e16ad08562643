package dev.hotbay.device.internal.stream;

import dev.hotbay.core.HotbayException;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.Streams;
import java.util.ArrayDeque;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The events on one vendor stream, which tell how far it has come. Each covers all the work before it, so one is
 * recorded only when something needs it: a poll, another stream, or lengthy work that would hide the end of earlier work.
 */
final class EventTrail {
    private final VendorContext context;
    private final VendorStream stream;
    private final EventPool events;

    /** Held across recording, so that work which wants an event ahead of itself waits for one that is under way. */
    private final Object recording = new Object();

    /** Guarded by this. Only the thread that polls removes any. */
    private final ArrayDeque<Mark> marks = new ArrayDeque<>();

    // Sequence numbers of work.
    private volatile long issued;
    private volatile long covered;
    private volatile long passed;

    EventTrail(VendorContext context, VendorStream stream, EventPool events) {
        this.context = context;
        this.stream = stream;
        this.events = events;
    }

    /** The vendor has been given the work with this sequence number. */
    void noteIssued(long sequence) {
        issued = sequence;
    }

    long passed() {
        return passed;
    }

    boolean isCovered(long sequence) {
        return Math.max(covered, passed) >= Math.min(sequence, issued);
    }

    /** Records an event after all issued work, unless one is there. */
    void cover() {
        if (!isCovered(Long.MAX_VALUE)) {
            record(0, () -> true);
        }
    }

    /** Whether {@link #coverIfCheap()} has anything to do. */
    boolean wantsCover() {
        return !isCovered(Long.MAX_VALUE) && events.isPlentiful();
    }

    /** Covers where that is only an advantage. Without the event, the work is seen to end with later work. */
    void coverIfCheap() {
        try {
            if (wantsCover()) {
                cover();
            }
        } catch (HotbayException e) {
            context.checkNotLost();
        }
    }

    /** Lets a call hand work over and record an event after it. False, with no call made, if there is none to spare. */
    boolean coverIfCheap(long sequence, LongConsumer call) {
        EventPool.Event event = events.takeIfPlentiful();
        if (event != null) {
            synchronized (recording) {
                add(new Mark(sequence, event), call);
            }
        }
        return event != null;
    }

    /** Records an event after work that the vendor has just been given, before any other thread can want one. */
    void coverNew(long sequence) {
        record(sequence, () -> true);
    }

    /** Returns once no thread is recording an event. */
    void awaitRecording() {
        record(0, () -> false);
    }

    /**
     * Lends the first event that covers some issued work. Null if the stream has passed that, or none can be recorded.
     *
     * @param mayRecord asked under the lock for recording
     */
    EventPool.@Nullable Event share(long sequence, BooleanSupplier mayRecord) {
        if (!isCovered(sequence)) {
            record(0, mayRecord);
        }
        synchronized (this) {
            Mark first = null;
            for (Mark mark : marks.reversed()) {
                if (mark.sequence < sequence) {
                    break;
                }
                first = mark;
            }
            return first == null || passed >= sequence ? null : first.event.share();
        }
    }

    /** Lends the oldest event. */
    synchronized EventPool.@Nullable Event shareOldest() {
        return marks.isEmpty() ? null : marks.getFirst().event.share();
    }

    /** Asks the device, and moves {@link #passed()} on. It records an event if the needed work, or any, has none. */
    void query(Streams streams, long device, long needed) {
        if (!isCovered(oldest() == null ? Long.MAX_VALUE : needed)) {
            coverForQuery(streams, device);
        }
        Mark oldest = oldest();
        if (oldest == null || !streams.isEventDone(device, oldest.event.handle())) {
            return;
        }
        // Events pass in order. Often all have, so the search by halves begins with the newest.
        Mark[] all = snapshot();
        int done = 0;
        try {
            for (int pending = all.length, next = pending - 1; next > done; next = (done + pending) / 2) {
                if (streams.isEventDone(device, all[next].event.handle())) {
                    done = next;
                } else {
                    pending = next;
                }
            }
        } finally {
            passTo(all[done].sequence); // An event that cannot be queried must not hold up those before it.
        }
    }

    /** Without a driver to ask, only a wait for the whole device tells. It says whether that could be made. */
    boolean passBySynchronizing() {
        long newest = issued;
        boolean idle = context.synchronize();
        if (idle) {
            passTo(newest);
        }
        return idle;
    }

    /** A dead context touches no memory any more. */
    void passAll() {
        passTo(Math.max(issued, covered));
    }

    private void coverForQuery(Streams streams, long device) {
        if (stream.isShared() && stream.captureStatus() == StreamQueries.CaptureStatus.ACTIVE) {
            return; // The event would become part of another library's graph.
        }
        long newest = issued;
        try {
            cover();
        } catch (HotbayException e) {
            // With no event to be had, the work would otherwise never be seen to end.
            if (context.lost() == null && streams.isStreamIdle(device, stream.handle())) {
                passTo(newest);
            }
            throw e;
        }
    }

    private void record(long atLeast, BooleanSupplier wanted) {
        context.run(
                (revision, device, _) -> {
                    synchronized (recording) {
                        long sequence = Math.max(atLeast, issued);
                        if (sequence > covered && wanted.getAsBoolean()) {
                            Streams streams = revision.streams();
                            LongConsumer call = event -> streams.recordEvent(device, event, stream.handle());
                            add(new Mark(sequence, events.take()), call);
                        }
                    }
                },
                0);
    }

    /** Under the lock for recording. */
    private void add(Mark mark, LongConsumer record) {
        try {
            record.accept(mark.event.handle());
            synchronized (this) {
                marks.add(mark);
            }
            covered = mark.sequence;
        } catch (RuntimeException | Error e) {
            mark.event.lease().close();
            throw e;
        }
    }

    private synchronized @Nullable Mark oldest() {
        return marks.peekFirst();
    }

    private synchronized Mark[] snapshot() {
        return marks.toArray(new Mark[0]);
    }

    private synchronized void passTo(long sequence) {
        passed = Math.max(passed, sequence);
        while (!marks.isEmpty() && marks.getFirst().sequence <= sequence) {
            marks.removeFirst().event.lease().close();
        }
    }

    /** An event, and the last work before it. */
    private record Mark(long sequence, EventPool.Event event) {}
}
