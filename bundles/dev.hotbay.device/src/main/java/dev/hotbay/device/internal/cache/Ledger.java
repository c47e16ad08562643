package dev.hotbay.device.internal.cache;

import java.util.Arrays;
import java.util.Map;

/**
 * Counts live blocks and their bytes, with exact peaks and a limit, yet without a counter that all threads share.
 *
 * <p>What a stripe gives back becomes its credit. Spending credit can neither set a peak nor pass the limit, so only a
 * stripe that runs out has to look at the others.
 */
public final class Ledger {
    /** What is counted. */
    public enum Figure {
        BLOCKS,
        BYTES,
        REQUESTED_BYTES
    }

    private static final int FIGURES = 3;
    private static final int BYTES = 1;

    // Where each group of figures starts in a stripe's array.
    private static final int CREDIT = 0;
    private static final int ADDED = FIGURES;
    private static final int REMOVED = 2 * FIGURES;
    private static final int PADDED_LENGTH = 3 * FIGURES + 16;

    private final long[][] stripes = new long[Stripes.COUNT][PADDED_LENGTH];
    /** What is live plus all credit. */
    private final long[] granted = new long[FIGURES];

    private final long[] peak = new long[FIGURES];
    private final long[] addedAtReset = new long[FIGURES];
    private final long[] removedAtReset = new long[FIGURES];
    private long limit = Long.MAX_VALUE;
    /** After the limit was set below what is live, bytes given back must not be spent as credit. */
    private volatile boolean overLimit;

    /** Counts a block in, unless its bytes would pass the limit. */
    public boolean add(int stripe, long bytes, long requested) {
        Stripes.lock(stripe);
        boolean onCredit = hasCreditLocked(stripe, bytes, requested);
        if (onCredit) {
            addLocked(stripe, bytes, requested);
        }
        Stripes.unlock(stripe);
        return onCredit || addBeyondCredit(stripe, bytes, requested);
    }

    /** Counts a block out, on the stripe that counted it in. */
    public void remove(int stripe, long bytes, long requested) {
        Stripes.lock(stripe);
        removeLocked(stripe, bytes, requested);
        Stripes.unlock(stripe);
    }

    public boolean hasCreditLocked(int stripe, long bytes, long requested) {
        long[] own = stripes[stripe];
        return own[CREDIT] >= 1 && own[CREDIT + 1] >= bytes && own[CREDIT + 2] >= requested && !overLimit;
    }

    /** Spends credit that the stripe has. */
    public void addLocked(int stripe, long bytes, long requested) {
        long[] own = stripes[stripe];
        own[CREDIT]--;
        own[CREDIT + 1] -= bytes;
        own[CREDIT + 2] -= requested;
        count(own, ADDED, bytes, requested);
    }

    public void removeLocked(int stripe, long bytes, long requested) {
        long[] own = stripes[stripe];
        count(own, CREDIT, bytes, requested);
        count(own, REMOVED, bytes, requested);
    }

    public synchronized long current(Figure figure) {
        int index = index(figure);
        return Math.max(0, granted[index] - sum(CREDIT + index));
    }

    public synchronized long peak(Figure figure) {
        return peak[index(figure)];
    }

    public synchronized long limit() {
        return limit;
    }

    public synchronized void setLimit(long bytes) {
        limit = bytes;
        overLimit = true;
        revokeCredit();
    }

    synchronized void resetPeaks() {
        revokeCredit();
        System.arraycopy(granted, 0, peak, 0, FIGURES);
    }

    synchronized void resetTotals() {
        Arrays.setAll(addedAtReset, index -> sum(ADDED + index));
        Arrays.setAll(removedAtReset, index -> sum(REMOVED + index));
    }

    synchronized void report(Figure figure, String name, Map<String, Long> into) {
        int index = index(figure);
        into.put(name + ".current", current(figure));
        into.put(name + ".peak", peak[index]);
        into.put(name + ".allocated", sum(ADDED + index) - addedAtReset[index]);
        into.put(name + ".freed", sum(REMOVED + index) - removedAtReset[index]);
    }

    private synchronized boolean addBeyondCredit(int own, long bytes, long requested) {
        if (overLimit) {
            revokeCredit();
        }
        long[] wanted = {1, bytes, requested};
        long[] missing = wanted.clone();
        takeCredit(own, missing);
        for (int other = 0; other < Stripes.COUNT; other++) {
            takeCredit(other, missing);
        }
        boolean fits = missing[BYTES] == 0 || missing[BYTES] <= limit - granted[BYTES];
        for (int index = 0; index < FIGURES; index++) {
            granted[index] += fits ? missing[index] : missing[index] - wanted[index];
            peak[index] = Math.max(peak[index], granted[index]);
        }
        if (fits) {
            Stripes.withLock(own, () -> count(stripes[own], ADDED, bytes, requested));
        }
        return fits;
    }

    private synchronized void revokeCredit() {
        long[] room = {Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE};
        for (int stripe = 0; stripe < Stripes.COUNT; stripe++) {
            takeCredit(stripe, room);
        }
        for (int index = 0; index < FIGURES; index++) {
            granted[index] -= Long.MAX_VALUE - room[index];
        }
        overLimit = granted[BYTES] > limit;
    }

    private void takeCredit(int stripe, long[] missing) {
        Stripes.withLock(stripe, () -> {
            for (int index = 0; index < FIGURES; index++) {
                long taken = Math.min(stripes[stripe][CREDIT + index], missing[index]);
                stripes[stripe][CREDIT + index] -= taken;
                missing[index] -= taken;
            }
        });
    }

    private static void count(long[] stripe, int group, long bytes, long requested) {
        stripe[group]++;
        stripe[group + 1] += bytes;
        stripe[group + 2] += requested;
    }

    private long sum(int slot) {
        long sum = 0;
        for (int stripe = 0; stripe < Stripes.COUNT; stripe++) {
            Stripes.lock(stripe);
            sum += stripes[stripe][slot];
            Stripes.unlock(stripe);
        }
        return sum;
    }

    @SuppressWarnings("EnumOrdinal") // The figures lie in the order of their declaration.
    private static int index(Figure figure) {
        return figure.ordinal();
    }
}
