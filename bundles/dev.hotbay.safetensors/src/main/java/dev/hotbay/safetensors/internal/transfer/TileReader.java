package dev.hotbay.safetensors.internal.transfer;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.safetensors.internal.shard.ShardFile;
import dev.hotbay.storage.StorageFile.Extent;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads regions of files into a few scratch buffers on the host, tile by tile, and copies or converts their elements from there to
 * their places. The next tiles are being read while one is copied. Small tiles share a buffer and a transfer.
 */
final class TileReader implements AutoCloseable {
    private static final long SCRATCH_BYTES = 8 << 20;
    private static final int SCRATCH_BUFFERS = 3;
    private static final int MAX_SPANS = 4096;

    private final Device device;
    private final TransferWindow window;

    /** Those that have been submitted and not yet copied. */
    private final Deque<Batch> reading = new ArrayDeque<>();

    private @Nullable Batch filling;

    /** Where some elements will be in a scratch buffer, and a view of where they belong. */
    private record Tile(long offset, Layout layout, Tensor target) {}

    TileReader(Device device, TransferWindow window) {
        this.device = device;
        this.window = window;
    }

    /** The target has the region's shape, and may be closed after this call. */
    void add(ShardFile file, FileRegion region, Tensor target) {
        if (region.bytesToRead() <= SCRATCH_BYTES && region.spanCount() <= MAX_SPANS) {
            if (filling != null && !filling.hasRoomFor(file, region)) {
                flush();
            }
            if (filling == null) {
                filling = new Batch(file);
            }
            filling.add(region, target);
            return;
        }
        int axis = 0;
        while (region.layout().size(axis) == 1) {
            axis++;
        }
        long size = region.layout().size(axis);
        addSlice(file, region, target, axis, 0, size / 2);
        addSlice(file, region, target, axis, size / 2, size);
    }

    /** Submits what has been added. */
    void flush() {
        Batch batch = filling;
        if (batch != null) {
            while (reading.size() == SCRATCH_BUFFERS) {
                window.awaitOldest();
            }
            reading.add(batch);
            filling = null;
            batch.submit();
        }
    }

    @Override
    public void close() {
        for (Batch batch : reading) {
            batch.close();
        }
        if (filling != null) {
            filling.close();
        }
    }

    private void addSlice(ShardFile file, FileRegion region, Tensor target, int axis, long start, long end) {
        try (Tensor slice = target.slice(axis, start, end)) {
            add(file, region.slice(axis, start, end), slice);
        }
    }

    /** The tiles of one scratch buffer. They are not aligned, so that neighbours in the file stay one read. */
    private final class Batch {
        private final ShardFile file;
        private final List<Extent> extents = new ArrayList<>();
        private final List<Tile> tiles = new ArrayList<>();
        private @Nullable Buffer scratch;
        private long used;
        private long wantedBytes;

        Batch(ShardFile file) {
            this.file = file;
        }

        boolean hasRoomFor(ShardFile from, FileRegion region) {
            return from.equals(file)
                    && used + region.bytesToRead() <= SCRATCH_BYTES
                    && Math.max(extents.size(), tiles.size()) + region.spanCount() <= MAX_SPANS;
        }

        void add(FileRegion region, Tensor target) {
            tiles.add(new Tile(used, region.asRead(), target.reshape(target.shape())));
            long spanBytes = region.spanBytes();
            region.forEachSpan(position -> {
                ReadBatcher.append(extents, position, used, spanBytes);
                used += spanBytes;
            });
            wantedBytes += region.layout().byteSize();
        }

        void submit() {
            // Large buffers are all of one size, so that the cache hands the same few out again.
            long bytes = used > SCRATCH_BYTES / 8 ? SCRATCH_BYTES : used;
            Buffer buffer = device.isHost() ? device.allocate(bytes) : device.allocatePinned(bytes);
            scratch = buffer;
            window.add(file.use(open -> open.read(extents, buffer)), wantedBytes, () -> copyOut(buffer));
        }

        void close() {
            tiles.forEach(tile -> tile.target().close());
            try (Buffer buffer = scratch) {
                scratch = null;
                // An isolated scope's memory is cleared by its cache. A live tensor may be isolated where this is not.
                if (buffer != null
                        && buffer.isOpen()
                        && !buffer.isIsolated()
                        && tiles.stream().anyMatch(tile -> tile.target().isIsolated())) {
                    buffer.fill((byte) 0);
                }
            }
        }

        private void copyOut(Buffer buffer) {
            for (Tile tile : tiles) {
                try (Tensor source = buffer.tensor(tile.offset(), tile.layout())) {
                    source.convertTo(tile.target());
                }
            }
            close();
            reading.remove(this);
        }
    }
}
