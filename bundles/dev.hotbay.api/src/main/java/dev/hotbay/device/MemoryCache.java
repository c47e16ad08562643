package dev.hotbay.device;

import org.osgi.annotation.versioning.ProviderType;

/** Blocks that are kept for reuse, since a vendor's allocator is slow. */
@ProviderType
public interface MemoryCache {
    /** {@return its figures at this moment} */
    CacheStats stats();

    /**
     * Gives every idle block back to the driver. Blocks that a buffer, queued work, a graph or an export holds stay.
     * While a capture is open on the device, the blocks go back when it ends.
     */
    void emptyCache();

    /** Sets each peak to its current value, and forgets the longest and shortest times. */
    void resetPeakStats();

    /** Zeroes the totals. Current values and peaks stay. */
    void resetAccumulatedStats();
}
