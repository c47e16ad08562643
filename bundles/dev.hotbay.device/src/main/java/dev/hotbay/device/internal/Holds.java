package dev.hotbay.device.internal;

import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.device.spi.GraphMember;
import org.jspecify.annotations.Nullable;

/** What one piece of work holds until it has run. */
final class Holds {
    static final Holds NONE = new Holds(new Leasable[0], new Lease[0]);

    private static final ScopedValue<Holds> RUNNING = ScopedValue.newInstance();

    /** What the caller named; each has the lease at the same index. */
    final Leasable[] named;

    final Lease[] leases;

    private Holds(Leasable[] named, Lease[] leases) {
        this.named = named;
        this.leases = leases;
    }

    /** Holds all or, if one is closed, none. */
    static Holds take(Leasable... named) {
        Lease[] leases = new Lease[named.length];
        int taken = 0;
        try {
            for (; taken < named.length; taken++) {
                leases[taken] =
                        named[taken] instanceof MemoryHandle memory ? memory.shareForAccess() : named[taken].lease();
            }
            return new Holds(named, leases);
        } finally {
            for (int index = 0; taken < named.length && index < taken; index++) {
                leases[index].close();
            }
        }
    }

    static Holds sharing(Lease... leases) {
        Leasable[] named = new Leasable[leases.length];
        for (int index = 0; index < leases.length; index++) {
            named[index] = leases[index]::share;
        }
        return take(named);
    }

    static boolean isInsideQueuedWork() {
        return RUNNING.isBound();
    }

    /** The lease that the callback on this thread has on some memory, if it named it. */
    static @Nullable Lease ofRunningWork(MemoryHandle memory) {
        Holds running = RUNNING.orElse(NONE);
        for (int index = 0; index < running.named.length; index++) {
            if (running.named[index] instanceof MemoryHandle held && held == memory) {
                return running.leases[index];
            }
        }
        return null;
    }

    /** Runs a callback that may use the memory that it named, even if its owner has closed it since. */
    void runCallback(Runnable callback) {
        ScopedValue.where(RUNNING, this).run(callback);
    }

    void releaseOnFailure(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | Error e) {
            release();
            throw e;
        }
    }

    boolean touches(Allocation allocation) {
        for (Leasable held : named) {
            if ((held instanceof MemoryHandle memory && memory.allocation.root() == allocation.root())
                    || (held instanceof GraphCore graph && graph.touches(allocation))) {
                return true;
            }
        }
        return false;
    }

    /** Why the work cannot have succeeded, if something that it holds knows: an aborted communicator, say. */
    @Nullable
    RuntimeException memberFailure() {
        for (Leasable held : named) {
            RuntimeException failure = switch (held) {
                case MemoryHandle _ -> null;
                case GraphCore graph -> graph.memberFailure();
                case GraphMember member -> member.failure();
                default -> null;
            };
            if (failure != null) {
                return failure;
            }
        }
        return null;
    }

    long bytes() {
        long bytes = 0;
        for (Leasable held : named) {
            bytes += held instanceof MemoryHandle memory ? memory.byteSize : 0;
        }
        return bytes;
    }

    void release() {
        for (Lease lease : leases) {
            try {
                lease.close();
            } catch (Throwable e) {
                Reaper.logFailure(e);
            }
        }
    }

    static Runnable carriedOver(Runnable task) {
        if (!RUNNING.isBound()) {
            return task;
        }
        Holds running = RUNNING.get();
        return () -> running.runCallback(task);
    }
}
