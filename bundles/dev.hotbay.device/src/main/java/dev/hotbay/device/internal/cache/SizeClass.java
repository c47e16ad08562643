package dev.hotbay.device.internal.cache;

/**
 * Which segments serve a request. The classes are kept apart, so that a small block that lives long does not keep a large
 * segment from the driver.
 */
enum SizeClass {
    /** Below 32 KiB, and no whole number of pages. */
    TINY(256),
    /** Up to 1 MiB, in whole pages, as direct I/O needs them. */
    SMALL(4096),
    LARGE(4096);

    static final long SMALL_SEGMENT = 2L << 20;

    private static final long LARGEST_SMALL = 1L << 20;

    /** From here on, rounding to pages wastes an eighth at most. */
    private static final long SMALLEST_PAGED = 32L << 10;

    private final long granule;

    SizeClass(long granule) {
        this.granule = granule;
    }

    /** The class of a request that also needs some padding. */
    static SizeClass of(long bytes, long padding) {
        if (bytes + padding > LARGEST_SMALL) {
            return LARGE;
        }
        return bytes >= SMALLEST_PAGED || TINY.round(bytes) % SMALL.granule == 0 ? SMALL : TINY;
    }

    long round(long bytes) {
        return (bytes + granule - 1) & -granule;
    }
}
