package dev.hotbay.device.internal.cache;

import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;

/**
 * Spreads threads over copies of hot state, so that they rarely share a lock or a cache line.
 *
 * <p>One lock guards a stripe's share of all caches, scopes and counts, so that taking a block costs one atomic
 * instruction for all its books. It is not reentrant, and its holder neither blocks nor takes another lock. A method
 * whose name ends in {@code Locked} is for its holder.
 */
public final class Stripes {
    public static final int COUNT = Runtime.getRuntime().availableProcessors() > 4 ? 16 : 8;

    private static final int SPACING = 32;
    private static final int SPINS = 200;
    private static final long PAUSE_NANOS = 10_000;
    private static final AtomicIntegerArray LOCKS = new AtomicIntegerArray((COUNT + 1) * SPACING);

    private Stripes() {}

    public static int current() {
        return (int) Thread.currentThread().threadId() & (COUNT - 1);
    }

    public static void lock(int stripe) {
        if (!LOCKS.compareAndSet(slot(stripe), 0, 1)) {
            contend(slot(stripe));
        }
    }

    public static void unlock(int stripe) {
        LOCKS.setRelease(slot(stripe), 0);
    }

    /** For paths that are not hot. */
    public static void withLock(int stripe, Runnable action) {
        lock(stripe);
        try {
            action.run();
        } finally {
            unlock(stripe);
        }
    }

    /** Afterwards the caller sees what every earlier holder of a lock did, and every later one what the caller did. */
    static void meetAll() {
        for (int stripe = 0; stripe < COUNT; stripe++) {
            withLock(stripe, () -> {});
        }
    }

    private static void contend(int slot) {
        for (int tries = 0; LOCKS.get(slot) != 0 || !LOCKS.compareAndSet(slot, 0, 1); tries++) {
            if (tries < SPINS) {
                Thread.onSpinWait();
            } else {
                LockSupport.parkNanos(PAUSE_NANOS); // The holder has lost its core.
            }
        }
    }

    private static int slot(int stripe) {
        return (stripe + 1) * SPACING;
    }
}
