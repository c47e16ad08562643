package dev.hotbay.device.internal.transfer;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.driver.Operation;
import dev.hotbay.device.internal.driver.Waits;
import dev.hotbay.device.internal.memory.Allocation;
import dev.hotbay.device.internal.memory.CachedAllocation;
import dev.hotbay.device.internal.memory.DeviceMemory;
import dev.hotbay.device.internal.stream.Holds;
import dev.hotbay.device.internal.stream.Work;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.StridedCopies;
import dev.hotbay.ffm.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;

/**
 * Moves bytes between a device and memory that it must not see: a caller's segment may be on the heap, or be closed at
 * any time. They pass through two pinned chunks in turn, so that one is packed while the other is on the wire.
 */
final class Staging {
    private static final long CHUNK_BYTES = 4L << 20;

    /** The large transfers that may be under way at once. More would only pin more memory. */
    private static final int MOST_LARGE = 16;

    private static final long LARGE_BYTES = 64L << 10;

    /** Without a two-dimensional call, gaps up to this length cost less to download than to skip. */
    private static final long CHEAP_GAP_BYTES = 64L << 10;

    private final DeviceMemory memory;
    private final Lanes lanes;
    private final Semaphore large = new Semaphore(MOST_LARGE, true);

    Staging(DeviceMemory memory, Lanes lanes) {
        this.memory = memory;
        this.lanes = lanes;
    }

    /** The shape's source is offsets into the segment, and its target is on the device. */
    void upload(CopyShape copy, MemorySegment source, Lease held, boolean secret) {
        CopyShape shape = copy.inTargetOrder();
        try (Chunks chunks = new Chunks(CopyKind.HOST_TO_DEVICE, shape.bytes(), held, secret)) {
            shape.forEachTile(tile -> tile.bytes() <= CHUNK_BYTES, tile -> {
                long chunk = chunks.next();
                tile.toDense(chunk).merged().copy(source, NativeMemory.ALL);
                chunks.start(tile.fromDense(chunk).merged(), () -> {});
            });
            chunks.finish();
        }
    }

    /** The shape's source is on the device, and its target is offsets into the segment. */
    void download(CopyShape copy, MemorySegment target, Lease held, boolean secret) {
        CopyShape shape = copy.inSourceOrder();
        boolean withGaps = shape.sourceSpan() / 2 <= shape.bytes()
                || (memory.context().link().find(StridedCopies.class) == null
                        && shape.sourceSpan() / shape.runs() <= CHEAP_GAP_BYTES);
        ToLongFunction<CopyShape> staged = withGaps ? CopyShape::sourceSpan : CopyShape::bytes;
        try (Chunks chunks = new Chunks(CopyKind.DEVICE_TO_HOST, staged.applyAsLong(shape), held, secret)) {
            shape.forEachTile(tile -> staged.applyAsLong(tile) <= CHUNK_BYTES, tile -> {
                long chunk = chunks.next();
                CopyShape unpack = withGaps
                        ? tile.withSource(chunk + tile.source() - tile.lowestSource())
                        : tile.fromDense(chunk).merged();
                chunks.start(
                        withGaps
                                ? CopyShape.dense(tile.lowestSource(), chunk, tile.sourceSpan())
                                : tile.toDense(chunk).merged(),
                        () -> unpack.copy(NativeMemory.ALL, target));
            });
            chunks.finish();
        }
    }

    /** One transfer's chunks. Queued work shares them, so they outlive a caller who is interrupted. */
    private final class Chunks implements AutoCloseable {
        private final CopyKind direction;
        private final long chunkBytes;
        private final Lease held;
        private final Allocation pinned;
        private final ArrayDeque<Pending> pending = new ArrayDeque<>(2);
        private final boolean counted;
        private long started;

        Chunks(CopyKind direction, long bytes, Lease held, boolean secret) {
            this.direction = direction;
            this.held = held;
            chunkBytes = Math.min(bytes, CHUNK_BYTES);
            counted = bytes > LARGE_BYTES && awaitTurn();
            try {
                pinned = CachedAllocation.take(
                        memory.context(), memory.staging(), null, bytes > CHUNK_BYTES ? 2 * CHUNK_BYTES : bytes);
            } catch (RuntimeException | Error e) {
                large.release(counted ? 1 : 0);
                throw e;
            }
            if (secret) {
                pinned.markSecret();
            }
        }

        /** The address of the next chunk, once the transfer before the last has ended. */
        long next() {
            if (pending.size() == 2) {
                finishOldest();
            }
            return pinned.address() + started % 2 * chunkBytes;
        }

        void start(CopyShape onDevice, Runnable whenDone) {
            Operation copy = DeviceCalls.copy(direction, onDevice, () -> true);
            Work work = DeviceCalls.work(copy, onDevice, Holds.sharing(held, pinned.firstLease()));
            pending.add(new Pending(lanes.start(direction, work), whenDone));
            started++;
        }

        void finish() {
            while (!pending.isEmpty()) {
                finishOldest();
            }
        }

        @Override
        public void close() {
            large.release(counted ? 1 : 0);
            pinned.firstLease().close();
        }

        private void finishOldest() {
            Pending oldest = pending.remove();
            lanes.await(direction, oldest.end);
            oldest.whenDone.run();
        }

        /** Goes on without a turn in the end, so that transfers which are stuck cannot hold up all others. */
        private boolean awaitTurn() {
            try {
                return large.tryAcquire() || large.tryAcquire(Waits.VENDOR_CALL.toNanos(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                throw Waits.interrupted();
            }
        }
    }

    private record Pending(Completion end, Runnable whenDone) {}
}
