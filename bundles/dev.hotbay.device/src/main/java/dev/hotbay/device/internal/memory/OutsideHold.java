package dev.hotbay.device.internal.memory;

import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.scope.Resource;
import org.jspecify.annotations.Nullable;

/** How an export, a loan or a lease is listed. Only its holder can release it. */
record OutsideHold(
        String what,
        Allocation allocation,
        long bytes,
        @Nullable String label) implements Resource {
    @Override
    public VendorContext device() {
        return allocation.context();
    }

    @Override
    public Object storage() {
        return allocation.root();
    }

    @Override
    public long storageBytes() {
        return allocation.root().bytes();
    }

    @Override
    public void release() {}
}
