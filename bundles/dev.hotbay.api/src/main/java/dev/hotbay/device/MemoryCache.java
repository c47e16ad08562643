package dev.hotbay.device;

import org.osgi.annotation.versioning.ProviderType;

/** Segments that blocks are carved from, and that are kept for reuse, since a vendor's allocator is slow. */
@ProviderType
public interface MemoryCache {
    /** {@return its figures at this moment} */
    CacheStats stats();

    /**
     * Gives every wholly idle segment back to the driver. One stays while a buffer, queued work, a graph or an export
     * holds a block of it. During a capture on the device, or a vendor's collective, they go back when that ends.
     */
    void emptyCache();

    /** Sets each peak to its current value, and forgets the longest and shortest times. */
    void resetPeakStats();

    /** Zeroes the totals. Current values and peaks stay. */
    void resetAccumulatedStats();
}
