package dev.hotbay.device.internal.scope;

import dev.hotbay.device.internal.driver.Stripes;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The bytes charged to one scope, their limit, and the threads that wait for room.
 *
 * <p>A refund becomes a <em>credit</em> of its thread's stripe, from which that stripe's next charges are paid, so that
 * threads seldom write to the same counter. Whatever needs the exact figure collects the credits first.
 */
final class Budget {
    /** Longs between two stripes' credits, to keep them on separate cache lines. */
    private static final int STRIDE = 8;

    private final AtomicLongArray credits = new AtomicLongArray((Stripes.COUNT + 1) * STRIDE);
    private final Queue<Thread> waiting = new ConcurrentLinkedQueue<>();
    private volatile long limit = Long.MAX_VALUE;

    // Written under the monitor. What is charged is what is used plus the credits.
    private volatile long charged;
    private volatile long peak;

    /** For a reservation, the budget that it was set aside in. */
    private final @Nullable Budget parent;

    // Guarded by this: what a reservation has charged to its parent, and the least that this may be.
    private long share;
    private long setAside;

    Budget() {
        parent = null;
    }

    /** A reservation's, of bytes that the parent has been charged for. */
    Budget(Budget parent, long bytes) {
        this.parent = parent;
        limit = bytes;
        share = bytes;
        setAside = bytes;
    }

    synchronized long used() {
        for (int index = STRIDE; index < credits.length(); index += STRIDE) {
            if (credits.get(index) != 0) {
                charged -= credits.getAndSet(index, 0);
            }
        }
        return charged;
    }

    long peak() {
        return Math.max(peak, used());
    }

    long limit() {
        return limit;
    }

    void setLimit(long bytes) {
        limit = bytes;
        wakeFirst();
    }

    /** Charges bytes if they fit. */
    boolean tryCharge(long bytes) {
        int index = indexOfThisThread();
        long credit = credits.get(index);
        return (credit >= bytes && charged <= limit && credits.compareAndSet(index, credit, credit - bytes))
                || chargeWithinLimit(bytes);
    }

    synchronized void chargePastLimit(long bytes) {
        charged += bytes;
        try {
            settleWithParent();
        } catch (StackOverflowError e) {
            charged -= bytes; // The caller takes it that it was not charged.
            throw e;
        }
    }

    void refund(long bytes) {
        credits.addAndGet(indexOfThisThread(), bytes);
        try {
            settleWithParent();
            wakeFirst();
        } catch (StackOverflowError ignored) {
            // The caller would refund it again. A waiter looks again soon, and the next change settles.
        }
    }

    void notePeak() {
        if (charged > peak) {
            synchronized (this) {
                peak = Math.max(peak, used());
            }
        }
    }

    /** Gives a reservation's unused bytes back now, and the rest as their holders let go. */
    void end() {
        synchronized (this) {
            setAside = 0;
        }
        settleWithParent();
        waiting.forEach(LockSupport::unpark);
    }

    void joinQueue() {
        waiting.add(Thread.currentThread());
    }

    boolean isMyTurn() {
        return Thread.currentThread().equals(waiting.peek());
    }

    boolean hasQueue() {
        return !waiting.isEmpty();
    }

    void leaveQueue() {
        waiting.remove(Thread.currentThread());
        wakeFirst();
    }

    private synchronized boolean chargeWithinLimit(long bytes) {
        boolean fits = bytes == 0 || bytes <= limit - charged || bytes <= limit - used();
        if (fits) {
            chargePastLimit(bytes);
        }
        return fits;
    }

    private static int indexOfThisThread() {
        return (Stripes.ofThisThread() + 1) * STRIDE;
    }

    private void wakeFirst() {
        LockSupport.unpark(waiting.peek());
    }

    private void settleWithParent() {
        if (parent != null) {
            synchronized (this) {
                long due = Math.max(setAside, used());
                if (due > share) {
                    parent.chargePastLimit(due - share);
                } else if (due < share) {
                    parent.refund(share - due);
                }
                share = due;
            }
        }
    }
}
