package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.scope.ResourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * What the leases that one handle gave to applications hold together. Listing each would cost more than taking it, so
 * they are listed as one, and only if some outlive the handle.
 */
final class PublicLeases implements Runnable {
    private final Lease hold;
    private @Nullable ResourceRecord record;
    private boolean released;

    private PublicLeases(Lease hold) {
        this.hold = hold;
    }

    /** Gives the handle's own lease on a new group, which shares its hold. Every other lease refers to that one. */
    static Anchor open(Lease hold) {
        PublicLeases group = new PublicLeases(hold.share());
        try {
            return new Anchor(group, Lease.of(group));
        } catch (RuntimeException | Error e) {
            group.run();
            throw e;
        }
    }

    @Override
    public void run() {
        synchronized (this) {
            released = true;
            if (record != null) {
                record.forget();
            }
        }
        hold.close();
    }

    private synchronized void listIfHeld(Lease first, HandleState handle) {
        if (!released && record == null) {
            record = handle.scope().trackOutside(first, handle.asOutsideHold("lease"));
        }
    }

    /** The handle's end of a group. The handle drops it once closed, so that lost leases become unreachable. */
    record Anchor(PublicLeases group, Lease lease) {
        void close(HandleState handle) {
            lease.close();
            group.listIfHeld(lease, handle);
        }
    }
}
