package dev.hotbay.device.internal.cache;

/** Spreads threads over copies of hot state, so that they rarely share a lock or a cache line. */
public final class Stripes {
    public static final int COUNT = Runtime.getRuntime().availableProcessors() > 4 ? 16 : 8;

    private Stripes() {}

    public static int current() {
        return (int) Thread.currentThread().threadId() & (COUNT - 1);
    }
}
