package dev.hotbay.device.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.device.GraphPool;
import java.util.ArrayList;
import java.util.List;

/** A graph pool: leases on what was allocated during its graphs' captures, kept until the last of those graphs goes. */
final class PrivatePool implements GraphPool {
    final DeviceCore device;

    private final List<Lease> blocks = new ArrayList<>();
    private long bytes;
    private int graphs;

    PrivatePool(DeviceCore device) {
        this.device = device;
    }

    @Override
    public synchronized long heldBytes() {
        return bytes;
    }

    synchronized Lease join() {
        graphs++;
        return Lease.of(() -> leave().forEach(Lease::close));
    }

    synchronized void keep(BufferHandle buffer) {
        if (graphs > 0) {
            blocks.add(buffer.share());
            bytes += buffer.byteSize;
        }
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
