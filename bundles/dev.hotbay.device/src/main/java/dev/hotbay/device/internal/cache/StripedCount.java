package dev.hotbay.device.internal.cache;

/** A count that a holder of a stripe's lock changes at no further cost. */
public final class StripedCount {
    private static final int SPACING = 16;

    private final long[] counts = new long[(Stripes.COUNT + 1) * SPACING];

    public void add(long change) {
        int stripe = Stripes.current();
        Stripes.lock(stripe);
        addLocked(stripe, change);
        Stripes.unlock(stripe);
    }

    public void addLocked(int stripe, long change) {
        counts[(stripe + 1) * SPACING] += change;
    }

    public long sum() {
        long sum = 0;
        for (int stripe = 0; stripe < Stripes.COUNT; stripe++) {
            Stripes.lock(stripe);
            sum += counts[(stripe + 1) * SPACING];
            Stripes.unlock(stripe);
        }
        return sum;
    }
}
