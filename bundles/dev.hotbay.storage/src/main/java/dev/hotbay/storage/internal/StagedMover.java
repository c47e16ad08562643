package dev.hotbay.storage.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Memory;
import dev.hotbay.device.Tensor;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageFile.Extent;
import java.util.List;

/**
 * Moves device memory through pinned memory. Each thread has a chunk of its own, so one's copy overlaps the others'
 * file I/O.
 */
final class StagedMover implements Mover {
    private final HostIo io;
    private final Buffer memory;
    private volatile Route route;

    StagedMover(HostIo io, Memory memory, String reason) {
        this.io = io;
        this.route = new Route(Route.Kind.STAGED, reason);
        // A view of its own, as the caller may close theirs at once.
        this.memory = switch (memory) {
            case Buffer buffer -> buffer.slice(0, buffer.byteSize());
            case Tensor tensor -> tensor.asBuffer();
        };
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
        try (Buffer staging = memory.device().allocatePinned(byteSize);
                Lease _ = staging.lease()) {
            long used = 0;
            for (int from = 0, to; from < pieces.size(); from = to) {
                to = endOfRun(pieces, from);
                used += moveRun(pieces.subList(from, to), staging, used);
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

    private long moveRun(List<Extent> run, Buffer staging, long stagingOffset) {
        long start = run.getFirst().offset();
        long byteSize = end(run.getLast()) - start;
        try (Buffer pinned = staging.slice(stagingOffset, byteSize);
                Buffer device = memory.slice(start, byteSize)) {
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

    @Override
    public void close() {
        memory.close();
    }
}
