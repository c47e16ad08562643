package dev.hotbay.storage.internal.direct;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.core.DiskFullException;
import dev.hotbay.core.Lease;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile.Extent;
import dev.hotbay.storage.internal.posix.Descriptor;
import dev.hotbay.storage.internal.posix.Direction;
import dev.hotbay.storage.internal.posix.Posix;
import dev.hotbay.storage.internal.posix.UncachedIo;
import dev.hotbay.storage.internal.transfer.Extents;
import dev.hotbay.storage.internal.transfer.HeldMemory;
import dev.hotbay.storage.internal.transfer.Mover;
import dev.hotbay.storage.internal.transfer.StagedMover;
import dev.hotbay.storage.internal.transfer.TransferProgress;
import dev.hotbay.storage.spi.DirectStorage;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Moves device memory by a vendor's library, continues what that leaves short, and stages what it refuses. */
final class DirectMover implements Mover.Enqueuing {
    private static final int RESULT_CELL = 3;

    /** Below this, further calls to align a range cost more than they save. */
    private static final long WORTH_ALIGNING = 64 << 10;

    private final VendorDriver driver;
    private final HeldMemory memory;
    private final Descriptor file;
    private final Direction direction;
    private final long fileHandle;
    private final long base;
    private final long baseOffset;
    private final @Nullable StagedMover fallback;
    private final List<Lease> registrations = new CopyOnWriteArrayList<>();
    private volatile Route route;
    private volatile boolean refused;
    private volatile boolean streamCallMovedNothing;
    private volatile @Nullable MemorySegment cells;

    /** Takes over the hold on the file's registration. The fallback is null where that is forbidden. */
    DirectMover(
            VendorDriver driver,
            Registration.Hold registeredFile,
            Descriptor file,
            Direction direction,
            HeldMemory memory,
            @Nullable StagedMover fallback) {
        this.driver = driver;
        this.memory = memory;
        this.file = file;
        this.direction = direction;
        this.fileHandle = registeredFile.handle();
        this.fallback = fallback;
        this.route = driver.route(false);
        long address = memory.address();
        registrations.add(registeredFile.lease());
        // The vendor knows a registered buffer by its first byte alone.
        Registration.Hold buffer = driver.holdBuffer(address, memory.byteSize());
        if (buffer != null) {
            registrations.add(buffer.lease());
        }
        this.base = buffer == null ? address : buffer.handle();
        this.baseOffset = address - base;
    }

    @Override
    public Route route() {
        return route;
    }

    @Override
    public boolean canEnqueue() {
        Optional<String> reason = driver.whyNoStreamCalls();
        reason.ifPresent(this::useBlockingCalls);
        return reason.isEmpty() && (fallback != null || driver.route(true).kind() == Route.Kind.DIRECT);
    }

    @Override
    public void enqueue(Extent whole, long stream) {
        if (stream == 0) {
            return;
        }
        Registration.Hold registered = driver.holdStream(stream);
        if (registered != null) {
            registrations.add(registered.lease());
        }
        // Freed only when this mover is unreachable, and the stream's queue refers to it until it has passed.
        MemorySegment arguments = Arena.ofAuto()
                .allocateFrom(JAVA_LONG, whole.byteSize(), whole.position(), baseOffset + whole.offset(), 0);
        long first = arguments.address();
        var pointers =
                new DirectStorage.Cells(first, first + Long.BYTES, first + 2L * Long.BYTES, first + 3L * Long.BYTES);
        cells = arguments;
        try {
            if (direction == Direction.READ) {
                driver.run(vendor -> vendor.readAsync(fileHandle, base, pointers, stream));
            } else {
                driver.run(vendor -> vendor.writeAsync(fileHandle, base, pointers, stream));
            }
        } catch (StorageException e) {
            cells = null;
            useBlockingCalls(e.getMessage());
        }
    }

    @Override
    public Extent remainder(Extent whole, TransferProgress progress) {
        MemorySegment arguments = cells;
        long result = arguments == null ? 0 : Math.min(arguments.getAtIndex(JAVA_LONG, RESULT_CELL), whole.byteSize());
        if (result < 0) {
            useBlockingCalls(whyFailed(result));
        } else if (result > 0) {
            progress.add(result, driver.route(true));
        } else {
            streamCallMovedNothing = arguments != null;
        }
        return after(whole, Math.max(result, 0));
    }

    @Override
    public void move(List<Extent> pieces, TransferProgress progress) {
        Deque<Extent> left = new ArrayDeque<>();
        List<Extent> unaligned = new ArrayList<>();
        long alignment = refused ? 1 : driver.call(DirectStorage::alignment);
        for (int from = 0, to; from < pieces.size(); from = to) {
            to = endOfRun(pieces, from);
            List<Extent> run = pieces.subList(from, to);
            if (refused || !needsBounce(run, alignment)) {
                run.forEach(piece -> split(piece, alignment, left, unaligned));
            } else if (!bounce(run, alignment, progress)) {
                left.addAll(run);
            }
        }
        if (!refused && !left.isEmpty()) {
            memory.device().runForeign(() -> moveDirectly(left, progress));
        }
        if (fallback != null && !left.isEmpty()) {
            fallback.move(List.copyOf(left), progress);
        }
        if (fallback != null && !unaligned.isEmpty()) {
            String reason = driver.name() + " takes only ranges aligned to " + alignment + " bytes in file and memory";
            fallback.move(unaligned, progress, new Route(Route.Kind.STAGED, reason));
        }
    }

    /** Pieces that follow each other in the file, as a checkpoint's tensors do. */
    private static int endOfRun(List<Extent> pieces, int from) {
        int to = from + 1;
        while (to < pieces.size() && pieces.get(to).position() == Extents.endInFile(pieces.get(to - 1))) {
            to++;
        }
        return to;
    }

    private boolean needsBounce(List<Extent> run, long alignment) {
        return direction == Direction.READ
                && run.stream()
                        .anyMatch(piece -> piece.position() % alignment != 0
                                || piece.byteSize() % alignment != 0
                                || (memory.address() + piece.offset()) % alignment != 0)
                && (fallback == null || Extents.byteSize(run) >= WORTH_ALIGNING);
    }

    /** Returns false if the run is to be staged. */
    private boolean bounce(List<Extent> run, long alignment, TransferProgress progress) {
        boolean whole;
        try {
            whole = new BouncedReads(driver, fileHandle, memory, alignment, fallback != null).read(run);
        } catch (StorageException e) {
            stageTheRest(e);
            return false;
        }
        if (!whole) {
            throw file.stalled(direction, Extents.endInFile(run.getLast()) - 1);
        }
        progress.add(Extents.byteSize(run), route);
        return true;
    }

    /**
     * Cuts the partial blocks off a piece. A vendor that takes anything gets them as calls of their own, since one
     * unaligned end would send a whole call the slow way. Where staging is forbidden the vendor's fallback is off too,
     * and it refuses by itself what it cannot take.
     */
    private void split(Extent piece, long alignment, Collection<Extent> direct, Collection<Extent> staged) {
        boolean takesAnything = alignment == 1 || fallback == null;
        Collection<Extent> rest = takesAnything ? direct : staged;
        long block = takesAnything ? UncachedIo.BLOCK : alignment;
        long head = Math.floorMod(-piece.position(), block);
        long body = (piece.byteSize() - head) / block * block;
        if (takesAnything
                ? body < WORTH_ALIGNING
                : body <= 0 || (memory.address() + piece.offset() + head) % alignment != 0) {
            rest.add(piece);
            return;
        }
        if (head > 0) {
            rest.add(new Extent(piece.position(), piece.offset(), head));
        }
        direct.add(new Extent(piece.position() + head, piece.offset() + head, body));
        if (head + body < piece.byteSize()) {
            rest.add(after(piece, head + body));
        }
    }

    /** Removes from the queue what it has moved, and stops early only if the rest is to be staged. */
    private void moveDirectly(Deque<Extent> left, TransferProgress progress) {
        while (!left.isEmpty()) {
            Extent piece = left.getFirst();
            long offset = baseOffset + piece.offset();
            long moved;
            try {
                moved = driver.call(vendor -> direction == Direction.READ
                        ? vendor.read(fileHandle, base, piece.byteSize(), piece.position(), offset)
                        : vendor.write(fileHandle, base, piece.byteSize(), piece.position(), offset));
            } catch (StorageException e) {
                stageTheRest(e);
                return;
            }
            if (moved <= 0) {
                throw file.stalled(direction, piece.position());
            }
            if (streamCallMovedNothing) { // And not because the file had ended.
                streamCallMovedNothing = false;
                driver.streamCallDidNothing();
                driver.whyNoStreamCalls().ifPresent(this::useBlockingCalls);
            }
            progress.add(moved, route);
            left.removeFirst();
            if (moved < piece.byteSize()) {
                left.addFirst(after(piece, moved));
            }
        }
    }

    private @Nullable String whyFailed(long result) {
        try {
            return driver.call(vendor -> vendor.asyncFailure(direction == Direction.WRITE, result))
                    .getMessage();
        } catch (StorageException e) {
            return e.getMessage();
        }
    }

    private void useBlockingCalls(@Nullable String reason) {
        Route blocking = driver.route(false);
        route = new Route(blocking.kind(), blocking.reason() + "; by blocking calls, as " + reason);
    }

    private void stageTheRest(StorageException failure) {
        if (Posix.isDiskFull(failure.code().orElse(0))) {
            throw new DiskFullException(
                    "There is no room to write " + Posix.show(file.path()) + ": " + failure.getMessage(), failure);
        }
        if (fallback == null) {
            throw DirectFile.forbidden(file, failure);
        }
        fallback.because(String.valueOf(failure.getMessage()));
        refused = true;
    }

    private static Extent after(Extent extent, long done) {
        return new Extent(extent.position() + done, extent.offset() + done, extent.byteSize() - done);
    }

    @Override
    public void close() {
        registrations.forEach(Lease::close);
    }
}
