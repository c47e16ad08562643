package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.driver.RunningWork;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.scope.OwnerScope;
import dev.hotbay.device.internal.scope.Resource;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Everything that one handle holds. It is apart from the handle, so that a scope can release it once that is dropped.
 * Each step of closing may be repeated, and so a scope can finish what a stack overflow cut short.
 */
final class HandleState implements Resource, Runnable {
    private final String what;
    private final OwnerScope scope;
    private final Claim claim;
    private final long bytes;
    private final Lease lease;
    private @Nullable Lease usage;
    private volatile @Nullable String label;
    private volatile PublicLeases.@Nullable Anchor anchor;
    private volatile @Nullable Lasting lasting;

    HandleState(String what, OwnerScope scope, Claim claim, Lease lease, long bytes) {
        this.what = what;
        this.scope = scope;
        this.claim = claim;
        this.lease = lease;
        this.bytes = bytes;
        usage = claim.allocation().handleOpened();
    }

    @Override
    public String what() {
        return what;
    }

    @Override
    public VendorContext device() {
        return claim.allocation().context();
    }

    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    public Object storage() {
        return claim.allocation().root();
    }

    @Override
    public long storageBytes() {
        return claim.allocation().root().bytes();
    }

    @Override
    public @Nullable String label() {
        return label;
    }

    /** The segment, for as long as the application has it. */
    @Override
    public @Nullable Object heir() {
        Lasting made = lasting;
        return made == null || !lease.isOpen() ? null : made.segment.get();
    }

    @Override
    public void release() {
        claim.allocation().closeExplicitly(this::reclaim);
    }

    @Override
    public void reclaim() {
        run();
        if (lease.holders() == 0) {
            claim.run();
        }
        claim.allocation().settleCharge();
    }

    /** Closes it. */
    @Override
    public void run() {
        lease.close();
        if (usage != null) {
            usage.close();
        }
        Lasting made = lasting;
        if (made != null) {
            made.shared.lease().close();
        }
        PublicLeases.Anchor leases = anchor;
        if (leases != null) {
            leases.close(this);
            anchor = null;
        }
    }

    OwnerScope scope() {
        return scope;
    }

    Claim claim() {
        return claim;
    }

    Lease lease() {
        return lease;
    }

    void setLabel(String label) {
        this.label = label;
    }

    OutsideHold asOutsideHold(String sort) {
        return new OutsideHold(sort, claim.allocation(), bytes, label);
    }

    /** A lease for an application if this handle has given one before and is open, else null. */
    @Nullable
    Lease anotherPublicLease() {
        PublicLeases.Anchor leases = anchor;
        try {
            return leases != null && lease.isOpen() ? leases.lease().share() : null;
        } catch (IllegalStateException closedMeanwhile) {
            return null;
        }
    }

    /** A lease for an application, from a hold that the caller has. The handle may be closed, in a callback. */
    Lease firstPublicLease(Lease held) {
        PublicLeases.Anchor made = PublicLeases.open(held);
        boolean installed = false;
        try {
            Lease given = made.lease().share();
            synchronized (this) {
                installed = anchor == null;
                anchor = installed ? made : anchor;
            }
            return given;
        } finally {
            if (!installed) {
                made.close(this);
            } else if (!lease.isOpen()) { // A concurrent close may not have seen it.
                run();
            }
        }
    }

    /** The handle's lasting segment, or null once the handle is closed. A callback keeps it alive until it returns. */
    @Nullable
    MemorySegment lastingSegment(MemoryHandle handle, Lease held, @Nullable RunningWork callback) {
        MemorySegment segment;
        Lasting made;
        synchronized (this) {
            made = lasting;
            segment = made == null ? null : made.segment.get();
            if (made == null) {
                SharedSegment shared = new SharedSegment(device());
                segment = shared.open(handle, held);
                made = new Lasting(shared, new WeakReference<>(segment));
                lasting = made;
            }
        }
        try {
            if (callback != null) {
                callback.closeOnReturn(made.shared.lease().share());
            }
        } catch (IllegalStateException closedMeanwhile) {
            return null;
        }
        if (!lease.isOpen()) { // A concurrent close may not have seen it.
            run();
            return null;
        }
        return segment;
    }

    private record Lasting(SharedSegment shared, WeakReference<MemorySegment> segment) {}
}
