package dev.hotbay.core;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * One hold on a resource. The resource is released exactly once, by whoever closes the last lease on it.
 *
 * <p>This is Hotbay's only ownership mechanism: owners, queued work, graphs, I/O in flight and DLPack exports each have
 * a lease. A bare lease belongs to no scope and is not reclaimed when dropped, so its holder must close it.
 */
public final class Lease implements AutoCloseable {
    private static final int CLOSED = 1;
    private static final int HOLDER = 2;
    private static final VarHandle STATE;

    static {
        try {
            STATE = MethodHandles.lookup().findVarHandle(Lease.class, "state", int.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    private final Lease first;
    private final Runnable release;

    // The first lease also counts all holders here, so a resource with one owner costs one object and one atomic step.
    private volatile int state;

    private Lease(Runnable release) {
        this.first = this;
        this.release = release;
        STATE.set(this, HOLDER); // Published with the final fields, so it needs no fence of its own.
    }

    private Lease(Lease first) {
        this.first = first;
        this.release = first.release;
    }

    /**
     * Takes the first hold on a resource.
     *
     * @param release runs once, on the thread that closes the last lease; it should be quick and should not throw
     * @return the only lease so far
     */
    public static Lease of(Runnable release) {
        return new Lease(release);
    }

    /**
     * Takes another hold on the same resource.
     *
     * @return a lease that is independent of this one
     * @throws IllegalStateException if this lease is closed
     */
    public Lease share() {
        Lease share = new Lease(first); // First, so that a full heap cannot leave a holder counted that nobody has.
        int all;
        do {
            all = first.state;
            if (!isOpen() || all == CLOSED) {
                throw new IllegalStateException("Already closed");
            }
        } while (!first.swap(all, Math.addExact(all, HOLDER)));
        return share;
    }

    /** {@return whether this lease still holds the resource} */
    public boolean isOpen() {
        return (state & CLOSED) == 0;
    }

    /** {@return how many open leases the resource has at this moment} */
    public int holders() {
        return first.state / HOLDER;
    }

    /** Lets go, and releases the resource if this was the last hold. Closing twice is harmless. */
    @Override
    public void close() {
        boolean holdsCount = first == this;
        int before;
        int after;
        do {
            before = state;
            if ((before & CLOSED) != 0) {
                return;
            }
            after = (holdsCount ? before - HOLDER : before) | CLOSED;
        } while (!swap(before, after));
        if (!holdsCount) {
            do {
                before = first.state;
                after = before - HOLDER;
            } while (!first.swap(before, after));
        }
        if (after == CLOSED) {
            release.run();
        }
    }

    /** The one atomic step. Linking a second would need heap and stack, and could fail between the two of a close. */
    private boolean swap(int before, int after) {
        return STATE.weakCompareAndSet(this, before, after);
    }
}
