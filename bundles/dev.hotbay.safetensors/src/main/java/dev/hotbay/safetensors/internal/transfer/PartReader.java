package dev.hotbay.safetensors.internal.transfer;

import dev.hotbay.checkpoint.Progress;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.safetensors.internal.shard.ShardFile;
import dev.hotbay.storage.Route;
import java.util.List;

/** Reads parts of tensors into memory: straight from the file where the bytes fit as they are, and else by tiles. */
public final class PartReader implements AutoCloseable {
    private final TransferWindow window;
    private final ReadBatcher straight;
    private final TileReader tiles;

    /** Tells the listener how much there is to read. Tiles pass through memory of the scratch device's scope. */
    public PartReader(List<PlannedRead> reads, Device scratch, Progress progress) {
        window = new TransferWindow(progress);
        straight = new ReadBatcher(window);
        tiles = new TileReader(scratch, window);
        long total = 0;
        for (PlannedRead read : reads) {
            total += read.storedBytes();
        }
        window.expect(total);
    }

    /** Into dense bytes of a buffer, which stays open until {@link #finish()}. */
    public void add(PlannedRead read, Buffer target, long offset) {
        FileRegion region = read.region();
        ShardFile file = read.tensor().file();
        Layout result = read.part().layout();
        if (region == null) {
            straight.add(file, read.tensor().position(), target, offset, result.byteSize());
        } else if (region.hasGaps() || read.converts()) {
            Layout dense = FileRegion.isPacked(result)
                    ? Layout.dense(region.layout().dataType(), region.layout().shape())
                    : result;
            try (Tensor view = target.tensor(offset, dense)) {
                tiles.add(file, region, view);
            }
        } else {
            long spanBytes = region.spanBytes();
            long[] next = {offset};
            region.forEachSpan(position -> {
                straight.add(file, position, target, next[0], spanBytes);
                next[0] += spanBytes;
            });
        }
    }

    /** Into a tensor with gaps, whose type is not a packed one. */
    public void add(PlannedRead read, Tensor target) {
        tiles.add(read.tensor().file(), FileRegion.of(read.tensor(), read.part()), target);
    }

    /** Returns when all is in place. */
    public Route finish() {
        straight.flush();
        tiles.flush();
        window.awaitAll();
        return window.route();
    }

    /** After a failure, returns once nothing more will be written, even if this thread is interrupted. */
    public void drain() {
        window.drain();
    }

    @Override
    public void close() {
        window.close();
        tiles.close();
    }
}
