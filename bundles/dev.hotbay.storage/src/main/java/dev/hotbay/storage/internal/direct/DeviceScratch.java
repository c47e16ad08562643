package dev.hotbay.storage.internal.direct;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.storage.StorageException;

/**
 * Device memory that a transfer borrows. No application's reclaimer is asked for it: one that spills to a file would wait
 * for the very threads, or the stream, that it had been called on.
 */
public final class DeviceScratch {
    private static final ScopedValue<Boolean> ALLOCATING = ScopedValue.newInstance();

    private DeviceScratch() {}

    /** The allocating scope's reclaimers are asked first, and a yes from one ends the round before any other is. */
    public static Lease keepReclaimersOut(Scope owner) {
        return owner.whenShort(_ -> ALLOCATING.isBound());
    }

    /**
     * Allocates in the scope that keeps reclaimers out.
     *
     * @param optional whether staging will do, which is quicker than emptying a full device's caches for each transfer
     * @throws StorageException if there is no room
     */
    static Buffer allocate(Device device, long byteSize, boolean optional) {
        String refusal = "there is no device memory to align a read in";
        try {
            if (!optional || device.freeMemory() >= byteSize) {
                return ScopedValue.where(ALLOCATING, true).call(() -> device.allocate(byteSize));
            }
        } catch (HotbayException e) {
            throw new StorageException(refusal + ": " + e.getMessage(), e);
        }
        throw new StorageException(refusal);
    }
}
