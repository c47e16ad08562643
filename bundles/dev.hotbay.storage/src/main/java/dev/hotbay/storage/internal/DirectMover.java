package dev.hotbay.storage.internal;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.core.DiskFullException;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Device;
import dev.hotbay.device.Memory;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile.Extent;
import dev.hotbay.storage.spi.DirectStorage;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Moves device memory by a vendor's library, continues what that leaves short, and stages what it refuses. */
final class DirectMover implements Mover {
    private static final int RESULT_CELL = 3;

    private final Provider provider;
    private final DirectStorage vendor;
    private final Device device;
    private final Descriptor file;
    private final Direction direction;
    private final long fileHandle;
    private final long base;
    private final long baseOffset;
    private final @Nullable StagedMover fallback;
    private final List<Lease> registrations = new ArrayList<>();
    private volatile Route route;
    private volatile boolean refused;
    private volatile @Nullable MemorySegment cells;

    /** Takes over the hold on the file's registration. The fallback is null where that is forbidden. */
    DirectMover(
            Provider provider,
            Registration.Hold registeredFile,
            Descriptor file,
            Direction direction,
            Memory memory,
            @Nullable StagedMover fallback) {
        this.provider = provider;
        this.vendor = provider.vendor();
        this.device = memory.device();
        this.file = file;
        this.direction = direction;
        this.fileHandle = registeredFile.handle();
        this.fallback = fallback;
        this.route = provider.route(false);
        long address = memory.address();
        registrations.add(registeredFile.lease());
        // The vendor knows a registered buffer by its first byte alone.
        Registration.Hold buffer = provider.holdBuffer(address, memory.byteSize());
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

    /** Hands the whole transfer to the vendor's stream. If that cannot be, {@link #move} is left to do it. */
    void enqueue(Extent whole, long stream) {
        if (stream == 0 || (fallback == null && provider.route(true).kind() != Route.Kind.DIRECT)) {
            return;
        }
        Registration.Hold registered = provider.holdStream(stream);
        if (registered != null) {
            synchronized (this) {
                registrations.add(registered.lease());
            }
        }
        // Freed only when this mover is unreachable, and the stream's queue refers to it until it has passed.
        MemorySegment arguments =
                Arena.ofAuto().allocateFrom(JAVA_LONG, whole.byteSize(), whole.position(), baseOffset, 0);
        long first = arguments.address();
        var pointers =
                new DirectStorage.Cells(first, first + Long.BYTES, first + 2L * Long.BYTES, first + 3L * Long.BYTES);
        cells = arguments;
        try {
            if (direction == Direction.READ) {
                vendor.readAsync(fileHandle, base, pointers, stream);
            } else {
                vendor.writeAsync(fileHandle, base, pointers, stream);
            }
        } catch (StorageException e) {
            cells = null;
            useBlockingCalls(e);
        }
    }

    /** Once the stream has passed what was enqueued, returns the part that is still to be moved. */
    Extent remainder(Extent whole, Tally tally) {
        MemorySegment arguments = cells;
        long result = arguments == null ? 0 : Math.min(arguments.getAtIndex(JAVA_LONG, RESULT_CELL), whole.byteSize());
        if (result < 0) {
            useBlockingCalls(vendor.asyncFailure(direction == Direction.WRITE, result));
        } else if (result > 0) {
            tally.add(result, provider.route(true));
        }
        return after(whole, Math.max(result, 0));
    }

    @Override
    public void move(List<Extent> pieces, Tally tally) {
        Deque<Extent> left = new ArrayDeque<>(pieces);
        if (!refused) {
            device.runForeign(() -> moveDirectly(left, tally));
        }
        if (fallback != null && !left.isEmpty()) {
            fallback.move(List.copyOf(left), tally);
        }
    }

    /** Removes from the queue what it has moved, and stops early only if the rest is to be staged. */
    private void moveDirectly(Deque<Extent> left, Tally tally) {
        while (!left.isEmpty()) {
            Extent piece = left.getFirst();
            long offset = baseOffset + piece.offset();
            long moved;
            try {
                moved = direction == Direction.READ
                        ? vendor.read(fileHandle, base, piece.byteSize(), piece.position(), offset)
                        : vendor.write(fileHandle, base, piece.byteSize(), piece.position(), offset);
            } catch (StorageException e) {
                stageTheRest(e);
                return;
            }
            if (moved <= 0) {
                throw file.stalled(direction, piece.position());
            }
            tally.add(moved, route);
            left.removeFirst();
            if (moved < piece.byteSize()) {
                left.addFirst(after(piece, moved));
            }
        }
    }

    private void useBlockingCalls(StorageException failure) {
        route = new Route(route.kind(), route.reason() + "; by blocking calls, as " + failure.getMessage());
    }

    private void stageTheRest(StorageException failure) {
        if (Posix.isDiskFull(failure.code().orElse(0))) {
            throw new DiskFullException(
                    "There is no room to write " + Posix.show(file.path()) + ": " + failure.getMessage(), failure);
        }
        if (fallback == null) {
            throw Router.forbidden(file, failure);
        }
        fallback.because(String.valueOf(failure.getMessage()));
        refused = true;
    }

    private static Extent after(Extent extent, long done) {
        return new Extent(extent.position() + done, extent.offset() + done, extent.byteSize() - done);
    }

    @Override
    public synchronized void close() {
        registrations.forEach(Lease::close);
    }
}
