package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.scope.OwnerScope;
import org.jspecify.annotations.Nullable;

/** One scope's part in an allocation. Running it is the release of its lease, and may be repeated. */
final class Claim implements Runnable {
    final Allocation allocation;

    /** Null for Hotbay's own brief use. */
    final @Nullable OwnerScope scope;

    final Lease lease = Lease.of(this);

    // Guarded by the allocation.
    @Nullable
    Claim earlier;

    @Nullable
    Claim later;

    /** Has the charge move on when the scope of a retained claim ends, though an export or work keeps the claim. */
    @Nullable
    Lease untilScopeEnds;

    boolean dropped;

    Claim(Allocation allocation, @Nullable OwnerScope scope) {
        this.allocation = allocation;
        this.scope = scope;
    }

    @Override
    public void run() {
        allocation.drop(this);
    }
}
