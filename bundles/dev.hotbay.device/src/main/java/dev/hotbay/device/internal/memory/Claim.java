package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.scope.OwnerScope;
import org.jspecify.annotations.Nullable;

/** One scope's part in an allocation. Running it is the release of its lease, and may be repeated. */
abstract class Claim implements Runnable {
    /** Null for Hotbay's own brief use. */
    final @Nullable OwnerScope scope;

    final Lease lease = Lease.of(this);

    Claim(@Nullable OwnerScope scope) {
        this.scope = scope;
    }

    abstract Allocation allocation();
}
