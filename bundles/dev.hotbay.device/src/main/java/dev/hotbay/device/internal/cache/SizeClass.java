package dev.hotbay.device.internal.cache;

/** Block sizes: eight to each doubling, so rounding wastes at most 12.5% from 4 KiB up, and never 2 MiB. */
final class SizeClass {
    static final int BINS = 128;

    private static final int SMALLEST_STEP_BITS = 9;
    private static final int LARGEST_STEP_BITS = 21;

    private SizeClass() {}

    static long round(long bytes) {
        long step = 1L << stepBits(bytes);
        return (bytes + step - 1) & -step;
    }

    /** One bin for each size, but for the last, which all the largest sizes share. */
    static int bin(long size) {
        int bits = stepBits(size);
        return (int) Math.min(BINS - 1, 8L * (bits - SMALLEST_STEP_BITS) + (size >>> bits));
    }

    private static int stepBits(long bytes) {
        return Math.clamp(60 - Long.numberOfLeadingZeros(bytes - 1), SMALLEST_STEP_BITS, LARGEST_STEP_BITS);
    }
}
