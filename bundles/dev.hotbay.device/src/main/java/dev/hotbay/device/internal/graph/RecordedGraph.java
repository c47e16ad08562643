package dev.hotbay.device.internal.graph;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.driver.Operation;
import dev.hotbay.device.internal.driver.Revision;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.memory.Access;
import dev.hotbay.device.internal.stream.Composite;
import dev.hotbay.device.internal.stream.Holds;
import dev.hotbay.device.internal.stream.Work;
import dev.hotbay.device.internal.stream.WorkQueue;
import dev.hotbay.device.spi.GraphMember;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.Owned;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Captured work and everything that it holds. Its owner and each queued replay have a lease on it. */
public final class RecordedGraph implements Composite {
    private final VendorContext context;
    private final List<Holds> holds = new ArrayList<>();

    /** The work itself, where the vendor did not capture it as it came. */
    private final List<Operation> operations = new ArrayList<>();

    private final CopyOnWriteArrayList<GraphMember> members = new CopyOnWriteArrayList<>();
    private final List<Lease> memberships = new CopyOnWriteArrayList<>();

    /** Members may go only when the replays have ended and the vendor's graph is destroyed; each holds this. */
    private final Lease onMembers = Lease.of(() -> memberships.forEach(Lease::close));

    private final Lease pool;
    private final Lease owner = Lease.of(this::release);
    private volatile List<Access> accesses = List.of();
    private volatile @Nullable Executable executable;
    private volatile @Nullable String invalidBecause;
    private boolean complete;

    RecordedGraph(VendorContext context, Lease pool) {
        this.context = context;
        this.pool = pool;
    }

    public Completion replay(WorkQueue queue) {
        queue.refuseInCapture("A replay");
        Completion end = queue.submit(Work.foreign(this::launch, Holds.of(this)));
        members.forEach(member -> member.replayed(end));
        return end;
    }

    @Override
    public Lease lease() {
        checkValid();
        return owner.share();
    }

    @Override
    public List<Access> accesses() {
        return accesses;
    }

    @Override
    public List<GraphMember> members() {
        return members;
    }

    public boolean isValid() {
        return invalidBecause == null && owner.isOpen();
    }

    public synchronized long bytes() {
        return holds.stream().mapToLong(Holds::bytes).sum();
    }

    public void reset() {
        owner.close();
    }

    /** Takes over one piece of captured work. */
    void add(Holds held, @Nullable Operation operation) {
        synchronized (this) {
            holds.add(held);
            if (operation != null) {
                operations.add(operation);
            }
        }
        held.handOverMembers(member -> {
            if (members.addIfAbsent(member)) {
                memberships.add(member.joinGraph(this::invalidate));
            }
        });
    }

    synchronized void complete(@Nullable Owned made) {
        complete = true;
        if (made != null) {
            Lease untilDestroyed = onMembers.share();
            executable = new Executable(
                    made.handle(),
                    Lease.of(() -> context.reaper().later(() -> {
                        made.release().run();
                        untilDestroyed.close();
                    })));
        }
        List<Access> all = new ArrayList<>();
        holds.forEach(held -> held.forEachAccess(all::add));
        accesses = List.copyOf(all);
    }

    void checkValid() {
        checkNotInvalidated();
        if (!owner.isOpen()) {
            throw new IllegalStateException("This graph has been reset. Capture it again.");
        }
    }

    void issueOperations(Revision revision, long device, long stream) {
        operations.forEach(operation -> operation.issue(revision, device, stream));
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

    private void launch(Revision revision, long device, long stream) {
        checkNotInvalidated();
        Executable vendors = executable;
        if (vendors == null) {
            issueOperations(revision, device, stream);
            return;
        }
        try (Lease _ = vendors.lease.share()) {
            synchronized (vendors) { // Vendors' graph objects are not safe for concurrent calls.
                revision.ability(Graphs.class).launch(device, vendors.handle, stream);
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
        accesses = List.of();
        destroyExecutable();
        held.forEach(Holds::release);
        pool.close();
        onMembers.close();
    }

    private record Executable(long handle, Lease lease) {}
}
