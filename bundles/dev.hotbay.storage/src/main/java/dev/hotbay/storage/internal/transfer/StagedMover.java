package dev.hotbay.storage.internal.transfer;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageFile.Extent;
import dev.hotbay.storage.internal.posix.Direction;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Moves device memory through pinned memory. Each thread has a chunk of its own, so one's copy overlaps the others'
 * file I/O.
 */
public final class StagedMover implements Mover {
    /** A large chunk gets a pinned segment of its own size, which one that is a few bytes longer could not reuse. */
    private static final long LARGE_CHUNK_STEP = 2 << 20;

    private final HostIo io;
    private final HeldMemory memory;
    private volatile Route route;

    public StagedMover(HostIo io, HeldMemory memory, String reason) {
        this.io = io;
        this.memory = memory;
        this.route = new Route(Route.Kind.STAGED, reason);
    }

    public void because(String reason) {
        route = new Route(Route.Kind.STAGED, reason);
    }

    @Override
    public Route route() {
        return route;
    }

    @Override
    public void move(List<Extent> pieces, TransferProgress progress) {
        move(pieces, progress, route);
    }

    /** As {@link #move(List, TransferProgress)}, for pieces that are staged for a reason of their own. */
    public void move(List<Extent> pieces, TransferProgress progress, Route reported) {
        long byteSize = Extents.byteSize(pieces);
        long capacity =
                byteSize <= LARGE_CHUNK_STEP ? byteSize : Math.ceilDiv(byteSize, LARGE_CHUNK_STEP) * LARGE_CHUNK_STEP;
        try (Buffer chunk = memory.staging().allocatePinned(capacity);
                Lease pages = holdPages(chunk)) {
            long used = 0;
            for (int from = 0, to; from < pieces.size(); from = to) {
                to = endOfRun(pieces, from);
                used += moveRun(pieces.subList(from, to), chunk, pages, used);
            }
        }
        progress.add(byteSize, reported);
    }

    /** Keeps the pages even if their scope closes during a system call, and clears them for an isolated scope. */
    private Lease holdPages(Buffer chunk) {
        MemorySegment bytes = NativeMemory.ALL.asSlice(chunk.address(), chunk.byteSize());
        Lease pages = chunk.lease();
        return Lease.of(() -> {
            if (memory.isIsolated()) {
                bytes.fill((byte) 0);
            }
            pages.close();
        });
    }

    /** Pieces that follow each other in device memory, as the rows of a slice do, share one copy. */
    private static int endOfRun(List<Extent> pieces, int from) {
        int to = from + 1;
        while (to < pieces.size() && pieces.get(to).offset() == Extents.endInMemory(pieces.get(to - 1))) {
            to++;
        }
        return to;
    }

    private long moveRun(List<Extent> run, Buffer chunk, Lease pages, long chunkOffset) {
        long start = run.getFirst().offset();
        long byteSize = Extents.endInMemory(run.getLast()) - start;
        // A copy whose polls fail throws while the device is still at it. The wrapper is released when it has ended.
        var copyEnded = new CompletableFuture<@Nullable Void>();
        try (Buffer device = memory.view(chunk.device(), start, byteSize, () -> copyEnded.complete(null));
                Buffer pinned = chunk.slice(chunkOffset, byteSize)) {
            if (io.direction() == Direction.WRITE) {
                device.copyTo(pinned);
            }
            var uncounted = new TransferProgress(route);
            for (Extent piece : run) {
                io.move(pinned.address() + piece.offset() - start, piece.byteSize(), piece.position(), uncounted);
            }
            if (io.direction() == Direction.READ) {
                pinned.copyTo(device);
            }
        } catch (RuntimeException | Error e) {
            // Cleared any sooner, the pages could be filled again by that copy.
            var _ = copyEnded.thenRun(pages.share()::close);
            throw e;
        }
        return byteSize;
    }
}
