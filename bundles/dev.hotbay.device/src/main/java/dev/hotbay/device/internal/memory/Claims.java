package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.scope.OwnerScope;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The claims on an allocation that has been retained, oldest first. The latest one whose scope is open pays. */
final class Claims {
    private final Allocation allocation;

    /** Stands for the allocation's own claim. */
    private final Entry first;

    private @Nullable Entry latest;

    Claims(Allocation allocation) {
        this.allocation = allocation;
        first = new Entry(allocation.scope);
        latest = first;
    }

    /** Adds a claim and charges its scope, or throws and changes nothing. The caller holds an earlier claim. */
    synchronized Claim add(OwnerScope scope) {
        Entry claim = new Entry(scope);
        claim.untilScopeEnds = scope.whenEnded(this::settleCharge);
        try {
            allocation.storage().chargeTo(scope, true);
        } catch (RuntimeException | Error e) {
            claim.untilScopeEnds.close();
            throw e;
        }
        if (scope.isIsolated()) {
            allocation.markSecret();
        }
        claim.earlier = latest;
        Objects.requireNonNull(latest).later = claim;
        latest = claim;
        return claim;
    }

    void dropFirst() {
        first.run();
    }

    synchronized void settleCharge() {
        Entry payer = latest;
        while (payer != null && (payer.scope == null || !payer.scope.isOpen())) {
            payer = payer.earlier;
        }
        if (payer != null) {
            allocation.storage().chargeTo(Objects.requireNonNull(payer.scope), false);
        }
    }

    /** Says whether no claim is left. */
    private synchronized boolean unlink(Entry claim) {
        if (claim.untilScopeEnds != null) {
            claim.untilScopeEnds.close();
        }
        if (!claim.dropped) {
            claim.dropped = true;
            if (claim.earlier != null) {
                claim.earlier.later = claim.later;
            }
            if (claim.later != null) {
                claim.later.earlier = claim.earlier;
            } else {
                latest = claim.earlier;
            }
            claim.earlier = null;
            claim.later = null;
        }
        return latest == null;
    }

    private final class Entry extends Claim {
        @Nullable
        Entry earlier;

        @Nullable
        Entry later;

        /** Has the charge move on when its scope ends, though an export or work keeps the claim. */
        @Nullable
        Lease untilScopeEnds;

        boolean dropped;

        Entry(@Nullable OwnerScope scope) {
            super(scope);
        }

        @Override
        Allocation allocation() {
            return allocation;
        }

        @Override
        public void run() {
            if (unlink(this)) {
                allocation.release();
            } else {
                settleCharge();
            }
        }
    }
}
