package dev.hotbay.device.internal.graph;

import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.memory.Allocation;
import dev.hotbay.device.internal.memory.CachedAllocation;
import dev.hotbay.device.internal.memory.DeviceMemory;
import dev.hotbay.device.internal.memory.MemoryOwner;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The device blocks that were allocated during one capture, of which those that are closed can be used again in it. */
final class Temporaries {
    private final MemoryOwner owner;
    private final PrivatePool pool;
    private final TreeMap<Long, ArrayDeque<Backing>> closed = new TreeMap<>();

    Temporaries(MemoryOwner owner, PrivatePool pool) {
        this.owner = owner;
        this.pool = pool;
    }

    /** A new block, which the pool keeps. The caller closes its first lease. */
    Backing allocate(long bytes) {
        DeviceMemory memory = owner.memory();
        Allocation block = CachedAllocation.take(memory.context(), memory.own(), owner.scope(), bytes);
        try {
            return new Backing(block, pool.keep(block.firstLease(), bytes));
        } catch (RuntimeException | Error e) {
            block.firstLease().close();
            throw e;
        }
    }

    /** The smallest closed block of at least that size. */
    synchronized @Nullable Backing takeClosed(long bytes) {
        Map.Entry<Long, ArrayDeque<Backing>> fitting = closed.ceilingEntry(bytes);
        if (fitting == null) {
            return null;
        }
        Backing backing = fitting.getValue().pop();
        if (fitting.getValue().isEmpty()) {
            closed.remove(fitting.getKey());
        }
        return backing;
    }

    synchronized void offer(Backing backing) {
        if (backing.kept != null) {
            closed.computeIfAbsent(backing.block.bytes(), _ -> new ArrayDeque<>())
                    .push(backing);
        }
    }

    /** A block, and the pool's lease on it. */
    record Backing(Allocation block, @Nullable Lease kept) {}
}
