package dev.hotbay.device.internal.stream;

import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.driver.Reaper;
import dev.hotbay.device.internal.memory.Access;
import dev.hotbay.device.internal.memory.Allocation;
import dev.hotbay.device.internal.memory.MemoryHandle;
import dev.hotbay.device.spi.GraphMember;
import dev.hotbay.device.spi.MemoryHolder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What one piece of work holds until it has run. */
public final class Holds {
    public static final Holds NONE = new Holds(new Leasable[0]);

    /** Memory is here as an {@link Access}. Each has its lease at the same index, once that is acquired. */
    private final Leasable[] named;

    private final @Nullable Lease[] leases;

    private Holds(Leasable[] named) {
        this.named = named;
        leases = new Lease[named.length];
    }

    /** Takes over the array, and holds nothing yet. */
    public static Holds of(Leasable... named) {
        for (int index = 0; index < named.length; index++) {
            if (named[index] instanceof MemoryHolder holder) {
                named[index] = holder.heldMemory();
            }
            if (Objects.requireNonNull(named[index], "held") instanceof MemoryHandle memory) {
                named[index] = Access.unspecified(memory);
            }
        }
        return new Holds(named);
    }

    public static Holds sharing(Lease... leases) {
        Leasable[] named = new Leasable[leases.length];
        for (int index = 0; index < leases.length; index++) {
            named[index] = leases[index]::share;
        }
        return new Holds(named);
    }

    /** Visits what it does to memory, in order. */
    public void forEachAccess(Consumer<Access> visitor) {
        for (Leasable held : named) {
            if (held instanceof Access access) {
                visitor.accept(access);
            } else if (held instanceof Composite composite) {
                composite.accesses().forEach(visitor);
            }
        }
    }

    /** Has each member take a lease of another sort, and then lets go of the one that this has on it. */
    public void handOverMembers(Consumer<GraphMember> join) {
        for (int index = 0; index < named.length; index++) {
            if (named[index] instanceof GraphMember member) {
                join.accept(member);
                Objects.requireNonNull(leases[index]).close();
            }
        }
    }

    public long bytes() {
        long bytes = 0;
        for (Leasable held : named) {
            bytes += held instanceof Access access ? access.memory().byteSize() : 0;
        }
        return bytes;
    }

    /** Lets go of all that it has acquired. Calling it again is harmless. */
    public void release() {
        for (Lease lease : leases) {
            try {
                if (lease != null) {
                    lease.close();
                }
            } catch (Throwable e) {
                Reaper.logFailure(e);
            }
        }
    }

    /** Takes the leases for work that a capture records, or that runs. If it throws, the caller releases them. */
    void acquire(@Nullable Recorder capture) {
        for (int index = 0; index < named.length; index++) {
            if (named[index] instanceof Access access) {
                leases[index] = access.memory().shareForAccess();
                access.place(capture);
            } else {
                leases[index] = named[index].lease();
            }
        }
    }

    /** Visits the memory that it names itself, each with its lease. */
    void forEachLease(BiConsumer<Allocation, Lease> visitor) {
        for (int index = 0; index < named.length; index++) {
            if (named[index] instanceof Access access) {
                visitor.accept(access.allocation(), Objects.requireNonNull(leases[index]));
            }
        }
    }

    @Nullable
    Lease leaseOn(Object identity) {
        for (int index = 0; index < named.length; index++) {
            if (named[index] instanceof Access access
                    && access.memory().identity().equals(identity)) {
                return leases[index];
            }
        }
        return null;
    }

    boolean touches(Allocation allocation) {
        boolean[] found = {false};
        forEachAccess(access -> found[0] |= access.allocation().root().equals(allocation.root()));
        return found[0];
    }

    /** The communicators and the like that it holds, itself or through a graph. */
    List<GraphMember> members() {
        List<GraphMember> members = new ArrayList<>();
        for (Leasable held : named) {
            if (held instanceof GraphMember member) {
                members.add(member);
            } else if (held instanceof Composite composite) {
                members.addAll(composite.members());
            }
        }
        return members;
    }

    /** Why the work cannot have succeeded, if something that it holds knows: an aborted communicator, say. */
    @Nullable
    RuntimeException memberFailure() {
        for (GraphMember member : members()) {
            RuntimeException failure = member.failure();
            if (failure != null) {
                return failure;
            }
        }
        return null;
    }
}
