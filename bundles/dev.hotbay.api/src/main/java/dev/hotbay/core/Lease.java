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
    private static final VarHandle CLOSED;
    private static final VarHandle HOLDERS;

    static {
        try {
            CLOSED = MethodHandles.lookup().findVarHandle(Lease.class, "closed", boolean.class);
            HOLDERS = MethodHandles.lookup().findVarHandle(Resource.class, "holders", int.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    private final Resource resource;
    private volatile boolean closed;

    private Lease(Resource resource) {
        this.resource = resource;
    }

    /**
     * Takes the first hold on a resource.
     *
     * @param release runs once, on the thread that closes the last lease; it should be quick and should not throw
     * @return the only lease so far
     */
    public static Lease of(Runnable release) {
        return new Lease(new Resource(release));
    }

    /**
     * Takes another hold on the same resource.
     *
     * @return a lease that is independent of this one
     * @throws IllegalStateException if this lease is closed
     */
    public Lease share() {
        int holders;
        do {
            holders = resource.holders;
            if (closed || holders == 0) {
                throw new IllegalStateException("Already closed");
            }
        } while (!HOLDERS.weakCompareAndSet(resource, holders, Math.incrementExact(holders)));
        return new Lease(resource);
    }

    /** {@return whether this lease still holds the resource} */
    public boolean isOpen() {
        return !closed;
    }

    /** {@return how many open leases the resource has at this moment} */
    public int holders() {
        return resource.holders;
    }

    /** Lets go, and releases the resource if this was the last hold. Closing twice is harmless. */
    @Override
    public void close() {
        if (CLOSED.compareAndSet(this, false, true) && (int) HOLDERS.getAndAdd(resource, -1) == 1) {
            resource.release.run();
        }
    }

    private static final class Resource {
        final Runnable release;
        volatile int holders;

        Resource(Runnable release) {
            this.release = release;
            HOLDERS.set(this, 1); // Published by the lease's final field, so it needs no fence of its own.
        }
    }
}
