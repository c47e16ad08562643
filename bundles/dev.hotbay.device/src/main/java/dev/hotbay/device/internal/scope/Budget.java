package dev.hotbay.device.internal.scope;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The bytes charged to one scope, their limit, and the threads that wait for room. */
final class Budget {
    private final AtomicLong used = new AtomicLong();
    private final AtomicLong peak = new AtomicLong();
    private final Queue<Thread> waiting = new ConcurrentLinkedQueue<>();
    private volatile long limit = Long.MAX_VALUE;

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

    long used() {
        return used.get();
    }

    long peak() {
        return Math.max(peak.get(), used.get());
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
        long before;
        do {
            before = used.get();
            if (bytes > 0 && bytes > limit - before) {
                return false;
            }
        } while (!used.compareAndSet(before, before + bytes));
        settleWithParent();
        return true;
    }

    /** Changes the charge, whatever the limit. */
    void add(long bytes) {
        used.addAndGet(bytes);
        settleWithParent();
        if (bytes < 0) {
            wakeFirst();
        }
    }

    void notePeak() {
        long now = used.get();
        for (long seen = peak.get(); now > seen && !peak.compareAndSet(seen, now); ) {
            seen = peak.get();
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

    private void wakeFirst() {
        LockSupport.unpark(waiting.peek());
    }

    private void settleWithParent() {
        if (parent != null) {
            synchronized (this) {
                long due = Math.max(setAside, used.get());
                if (due != share) {
                    parent.add(due - share);
                    share = due;
                }
            }
        }
    }
}
