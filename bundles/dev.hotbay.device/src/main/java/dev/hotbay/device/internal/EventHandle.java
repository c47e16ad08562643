package dev.hotbay.device.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.device.DeviceEvent;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.scope.ResourceRecord;
import dev.hotbay.device.internal.stream.Holds;
import dev.hotbay.device.internal.stream.Work;
import dev.hotbay.device.internal.stream.WorkQueue;
import dev.hotbay.device.spi.Owned;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicLong;

/** A timed event: the vendor's, or on a software stream a reading of the host's clock. */
final class EventHandle implements DeviceEvent {
    private final VendorContext context;
    private final boolean software;
    private final Work work;
    private final Lease lease;

    /** The vendor's handle, or the time at which a software stream passed. */
    private final AtomicLong value = new AtomicLong();

    private final ResourceRecord record;

    private EventHandle(DeviceView view, WorkQueue queue) {
        VendorContext device = queue.context();
        context = device;
        software = queue.isSoftware();
        if (software) {
            AtomicLong time = value;
            lease = Lease.of(() -> {});
            work = Work.host(() -> time.set(System.nanoTime()), Holds.NONE);
        } else {
            Owned event =
                    device.create(0, (revision, handle) -> revision.streams().createEvent(handle, true));
            value.set(event.handle());
            lease = Lease.of(() -> device.reaper().later(event.release()));
            work = Work.marker(
                    (revision, handle, stream) -> revision.streams().recordEvent(handle, event.handle(), stream),
                    Holds.sharing(lease));
        }
        record = view.track(this, "event", 0, lease);
    }

    static EventHandle record(DeviceView view, WorkQueue queue) {
        queue.context().checkReady();
        EventHandle event = new EventHandle(view, queue);
        try {
            queue.submit(event.work);
            return event;
        } catch (RuntimeException | Error e) {
            event.close();
            throw e;
        }
    }

    @Override
    public Duration elapsedSince(DeviceEvent start) {
        if (!(start instanceof EventHandle earlier && earlier.context == context)) {
            throw new IllegalArgumentException("Both events must be of " + context.id() + ".");
        }
        try (Lease _ = lease.share();
                Lease _ = earlier.lease.share()) {
            earlier.await();
            await();
            long from = earlier.value.get();
            long to = value.get();
            return Duration.ofNanos(
                    software
                            ? to - from
                            : context.call(
                                    (revision, handle) -> revision.streams().elapsedNanos(handle, from, to)));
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
        record.close();
    }

    Work work() {
        return work;
    }
}
