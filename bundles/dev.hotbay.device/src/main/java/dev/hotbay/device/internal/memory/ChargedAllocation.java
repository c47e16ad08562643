package dev.hotbay.device.internal.memory;

import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.scope.OwnerScope;
import org.jspecify.annotations.Nullable;

/** Bytes that Hotbay has taken itself, and that one scope at a time pays for. */
abstract class ChargedAllocation extends Allocation {
    /** Guarded by the monitor, once a handle has the bytes. */
    @Nullable
    OwnerScope payer;

    ChargedAllocation(VendorContext context, MemoryKind kind, long bytes, @Nullable OwnerScope scope) {
        super(context, kind, bytes, scope);
    }

    @Override
    final synchronized void chargeTo(OwnerScope next, boolean withinQuota) {
        OwnerScope before = payer;
        if (before != null && before != next) {
            if (withinQuota) {
                next.charge(bytes());
            } else {
                next.chargeBack(bytes());
            }
            payer = next;
            before.refund(bytes());
            next.notePeak();
        }
    }

    /** Under the monitor. */
    final void refund() {
        if (payer != null) {
            payer.refund(bytes());
            payer = null;
        }
    }
}
