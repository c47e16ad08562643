package dev.hotbay.device.internal.graph;

import dev.hotbay.core.Lease;
import dev.hotbay.device.GraphPool;
import dev.hotbay.device.internal.driver.VendorContext;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A graph pool: leases on what was allocated during its graphs' captures, kept until the last of those graphs goes. */
public final class PrivatePool implements GraphPool {
    private final VendorContext device;
    private final List<Lease> blocks = new ArrayList<>();
    private long bytes;
    private int graphs;

    public PrivatePool(VendorContext device) {
        this.device = device;
    }

    public boolean isOf(VendorContext other) {
        return device == other;
    }

    @Override
    public synchronized long heldBytes() {
        return bytes;
    }

    synchronized Lease join() {
        Lease membership = Lease.of(() -> leave().forEach(Lease::close));
        graphs++;
        return membership;
    }

    /** Shares a lease on a block until then, and gives that share; null if the graphs have all gone. */
    synchronized @Nullable Lease keep(Lease block, long size) {
        if (graphs == 0) {
            return null;
        }
        Lease kept = block.share();
        blocks.add(kept);
        bytes += size;
        return kept;
    }

    private synchronized List<Lease> leave() {
        if (--graphs > 0) {
            return List.of();
        }
        List<Lease> released = List.copyOf(blocks);
        blocks.clear();
        bytes = 0;
        return released;
    }
}
