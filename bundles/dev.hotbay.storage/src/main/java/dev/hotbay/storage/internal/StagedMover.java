package dev.hotbay.storage.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Memory;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageFile.Extent;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Moves device memory through pinned memory. Each thread has a chunk of its own, so one's copy overlaps the others'
 * file I/O.
 */
final class StagedMover implements Mover {
    private final HostIo io;
    private final Device owner;
    private final long address;
    private final UnaryOperator<Device> staging;
    private volatile Route route;

    /**
     * Keeps only the address of the memory, which the transfer holds. A view would close with the caller's scope.
     *
     * @param staging gives the memory's device in the scope that is to own the chunks
     */
    StagedMover(HostIo io, Memory memory, UnaryOperator<Device> staging, String reason) {
        this.io = io;
        this.owner = memory.device();
        this.address = memory.address();
        this.staging = staging;
        this.route = new Route(Route.Kind.STAGED, reason);
    }

    void because(String reason) {
        route = new Route(Route.Kind.STAGED, reason);
    }

    @Override
    public Route route() {
        return route;
    }

    @Override
    public void move(List<Extent> pieces, Tally tally) {
        long byteSize = 0;
        for (Extent piece : pieces) {
            byteSize += piece.byteSize();
        }
        // The lease keeps the pages even if their scope closes during a system call.
        try (Buffer chunk = staging.apply(owner).allocatePinned(byteSize);
                Lease _ = chunk.lease()) {
            long used = 0;
            for (int from = 0, to; from < pieces.size(); from = to) {
                to = endOfRun(pieces, from);
                used += moveRun(pieces.subList(from, to), chunk, used);
            }
        }
        tally.add(byteSize, route);
    }

    /** Pieces that follow each other in device memory, as the rows of a slice do, share one copy. */
    private static int endOfRun(List<Extent> pieces, int from) {
        int to = from + 1;
        while (to < pieces.size() && pieces.get(to).offset() == end(pieces.get(to - 1))) {
            to++;
        }
        return to;
    }

    private long moveRun(List<Extent> run, Buffer chunk, long chunkOffset) {
        long start = run.getFirst().offset();
        long byteSize = end(run.getLast()) - start;
        try (Buffer pinned = chunk.slice(chunkOffset, byteSize);
                Buffer device = chunk.device().wrapUnchecked(address + start, byteSize, MemoryKind.DEVICE, () -> {})) {
            if (io.direction() == Direction.WRITE) {
                device.copyTo(pinned);
            }
            var uncounted = new Tally(route);
            for (Extent piece : run) {
                io.move(pinned.address() + piece.offset() - start, piece.byteSize(), piece.position(), uncounted);
            }
            if (io.direction() == Direction.READ) {
                pinned.copyTo(device);
            }
        }
        return byteSize;
    }

    private static long end(Extent piece) {
        return piece.offset() + piece.byteSize();
    }
}
