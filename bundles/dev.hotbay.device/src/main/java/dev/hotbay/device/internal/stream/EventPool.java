package dev.hotbay.device.internal.stream;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.spi.Owned;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** One device's spare events, which any of its streams may record. */
final class EventPool {
    /** Past this many, work does without an event that it does not need. Some chips have only a thousand. */
    private static final int MOST_OPTIONAL = 256;

    /** So that a long run of kernels makes and destroys none. */
    private static final int MOST_SPARE = MOST_OPTIONAL;

    private final VendorContext context;
    private final ArrayDeque<Owned> spare = new ArrayDeque<>(MOST_SPARE + 1);
    /** Written under the monitor. */
    private volatile int inUse;

    private boolean closed;

    EventPool(VendorContext context) {
        this.context = context;
    }

    boolean isPlentiful() {
        return inUse < MOST_OPTIONAL;
    }

    /** For work that can do without. */
    @Nullable
    Event takeIfPlentiful() {
        try {
            return isPlentiful() ? take() : null;
        } catch (HotbayException e) {
            context.checkNotLost();
            return null;
        }
    }

    /** An event that comes back when its last lease closes. */
    Event take() {
        Owned event;
        synchronized (this) {
            event = spare.pollLast();
        }
        Owned taken = event != null
                ? event
                : context.create(0, (revision, device) -> revision.streams().createEvent(device, false));
        synchronized (this) {
            inUse = inUse + 1;
        }
        return new Event(taken.handle(), Lease.of(() -> giveBack(taken)));
    }

    synchronized void close() {
        closed = true;
        spare.forEach(event -> context.reaper().later(event.release()));
        spare.clear();
    }

    private synchronized void giveBack(Owned event) {
        inUse = inUse - 1;
        if (closed || spare.size() == MOST_SPARE) {
            context.reaper().later(event.release());
        } else {
            spare.add(event);
        }
    }

    /** A vendor's event, and a hold on it. */
    record Event(long handle, Lease lease) {
        Event share() {
            return new Event(handle, lease.share());
        }
    }
}
