package dev.hotbay.device.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.device.spi.GraphMember;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.Owned;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Captured work and everything that it holds. Its owner and each queued replay have a lease on it. */
final class GraphCore implements Leasable {
    final DeviceCore device;

    private final List<Holds> holds = new ArrayList<>();
    /** The work itself, where the vendor did not capture it. */
    private final List<Operation> operations = new ArrayList<>();

    private final List<Work> prerequisites = new CopyOnWriteArrayList<>();
    private final CopyOnWriteArrayList<GraphMember> members = new CopyOnWriteArrayList<>();
    private final List<Lease> memberships = new CopyOnWriteArrayList<>();
    /** Members may go only when the replays have ended and the vendor's graph is destroyed; each holds this. */
    private final Lease onMembers = Lease.of(() -> memberships.forEach(Lease::close));

    private final Lease pool;
    private final Lease owner = Lease.of(this::release);
    private volatile @Nullable Executable executable;
    private volatile @Nullable String invalidBecause;
    private boolean complete;

    GraphCore(DeviceCore device, Lease pool) {
        this.device = device;
        this.pool = pool;
    }

    /** Takes over one piece of captured work. */
    void add(Holds held, @Nullable Operation operation) {
        synchronized (this) {
            holds.add(held);
            if (operation != null) {
                operations.add(operation);
            }
        }
        for (int index = 0; index < held.named.length; index++) {
            if (held.named[index] instanceof GraphMember member) {
                if (members.addIfAbsent(member)) {
                    memberships.add(member.joinGraph(this::invalidate));
                }
                held.leases[index].close();
            }
        }
    }

    void replayAfter(Work earlier) {
        if (!earlier.hasEnded()) {
            prerequisites.add(earlier);
        }
    }

    synchronized void complete(@Nullable Owned made) {
        complete = true;
        if (made != null) {
            Lease untilDestroyed = onMembers.share();
            executable = new Executable(
                    made.handle(),
                    Lease.of(() -> device.reaper.later(() -> {
                        made.release().run();
                        untilDestroyed.close();
                    })));
        }
    }

    Completion replay(StreamHandle stream) {
        stream.refuseInCapture("A replay");
        prerequisites.forEach(stream::waitFor);
        Completion end = stream.submit(Work.foreign(this::launch, Holds.take(this)));
        members.forEach(member -> member.replayed(end));
        return end;
    }

    @Override
    public Lease lease() {
        checkValid();
        return owner.share();
    }

    boolean isValid() {
        return invalidBecause == null && owner.isOpen();
    }

    void checkValid() {
        checkNotInvalidated();
        if (!owner.isOpen()) {
            throw new IllegalStateException("This graph has been reset. Capture it again.");
        }
    }

    @Nullable
    RuntimeException memberFailure() {
        for (GraphMember member : members) {
            RuntimeException failure = member.failure();
            if (failure != null) {
                return failure;
            }
        }
        return null;
    }

    synchronized boolean touches(Allocation allocation) {
        return holds.stream().anyMatch(held -> held.touches(allocation));
    }

    synchronized long bytes() {
        return holds.stream().mapToLong(Holds::bytes).sum();
    }

    void reset() {
        owner.close();
    }

    private void invalidate(String reason) {
        synchronized (this) {
            invalidBecause = reason;
            if (!complete) {
                return; // The end of the capture sees it.
            }
        }
        destroyExecutable();
        reset();
    }

    private void checkNotInvalidated() {
        if (invalidBecause != null) {
            throw new HotbayException("This graph is no longer valid, and must be captured again. " + invalidBecause);
        }
    }

    private void launch(Revision revision, long context, long stream) {
        checkNotInvalidated();
        Executable vendors = executable;
        if (vendors == null) {
            operations.forEach(operation -> operation.issue(revision, context, stream));
            return;
        }
        try (Lease _ = vendors.lease.share()) {
            synchronized (vendors) { // Vendors' graph objects are not safe for concurrent calls.
                revision.ability(Graphs.class).launch(context, vendors.handle, stream);
            }
        }
    }

    private void destroyExecutable() {
        Executable vendors = executable;
        if (vendors != null) {
            vendors.lease.close();
        }
    }

    private void release() {
        List<Holds> held;
        synchronized (this) {
            held = List.copyOf(holds);
            holds.clear();
            operations.clear();
        }
        destroyExecutable();
        held.forEach(Holds::release);
        pool.close();
        onMembers.close();
    }

    private record Executable(long handle, Lease lease) {}
}
