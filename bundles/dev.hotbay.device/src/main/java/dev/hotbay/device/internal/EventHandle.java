package dev.hotbay.device.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.device.DeviceEvent;
import dev.hotbay.device.spi.Owned;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicLong;

/** A timed event: the vendor's, or on a software stream a reading of the host's clock. */
final class EventHandle implements DeviceEvent {
    final Work work;

    private final DeviceView view;
    private final Lease lease;
    /** The vendor's handle, or the time at which a software stream passed. */
    private final AtomicLong value;

    private final Tracked tracked;

    private EventHandle(DeviceView view, Work work, Lease lease, AtomicLong value) {
        this.view = view;
        this.work = work;
        this.lease = lease;
        this.value = value;
        tracked = view.track(this, lease, "event");
    }

    static EventHandle record(DeviceView view, WorkQueue queue) {
        DeviceCore device = view.core;
        device.context.checkReady();
        AtomicLong value = new AtomicLong();
        Work work;
        Lease lease;
        if (queue.software) {
            work = Work.host(() -> value.set(System.nanoTime()), Holds.NONE);
            lease = Lease.of(() -> {});
        } else {
            Owned event = device.context.create(
                    0, (revision, context) -> revision.streams().createEvent(context, true));
            value.set(event.handle());
            lease = Lease.of(() -> device.reaper.later(event.release()));
            work = Work.of(Operation.NOTHING, Holds.NONE);
            work.event = event;
        }
        EventHandle handle = new EventHandle(view, work, lease, value);
        try {
            work.eventLease = lease.share();
            queue.submit(work);
            return handle;
        } catch (RuntimeException e) {
            handle.close();
            throw e;
        }
    }

    @Override
    public Duration elapsedSince(DeviceEvent start) {
        DeviceCore device = view.core;
        if (!(start instanceof EventHandle earlier && earlier.view.core == device)) {
            throw new IllegalArgumentException("Both events must be of " + device.id + ".");
        }
        try (Lease _ = lease.share();
                Lease _ = earlier.lease.share()) {
            earlier.await();
            await();
            long from = earlier.value.get();
            long to = value.get();
            return Duration.ofNanos(
                    device.nativeStreams
                            ? device.context.call(
                                    (revision, context) -> revision.streams().elapsedNanos(context, from, to))
                            : to - from);
        }
    }

    @Override
    public boolean isDone() {
        return work.isDone();
    }

    @Override
    public void await(Duration timeout) {
        work.await(timeout);
    }

    @Override
    public CompletionStage<Void> stage() {
        return work.stage();
    }

    @Override
    public void close() {
        view.untrack(tracked);
    }
}
