package dev.hotbay.device.internal.driver;

/** Spreads threads over a few copies of something that each allocation writes to, so that they seldom meet. */
public final class Stripes {
    /** A power of two. */
    public static final int COUNT =
            Math.clamp(2L * Integer.highestOneBit(Runtime.getRuntime().availableProcessors()), 4, 16);

    private Stripes() {}

    public static int ofThisThread() {
        return (int) Thread.currentThread().threadId() & (COUNT - 1);
    }

    /** Keeps a monitor's cache line apart from the next object's, which may be another stripe's. */
    @SuppressWarnings("unused")
    public abstract static class Padded {
        private long p0;
        private long p1;
        private long p2;
        private long p3;
        private long p4;
        private long p5;
        private long p6;
        private long p7;
    }
}
