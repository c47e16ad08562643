package dev.hotbay.safetensors.internal;

import dev.hotbay.device.Buffer;
import dev.hotbay.storage.StorageFile.Extent;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Joins neighbouring ranges, and submits them in batches that are small enough to show progress and to cancel. */
final class ReadBatcher {
    private static final long BATCH_BYTES = 32 << 20;
    private static final int BATCH_EXTENTS = 4096;

    private final Buffer target;
    private final TransferWindow window;
    private final List<Extent> batch = new ArrayList<>();
    private @Nullable ShardFile batchFile;
    private long batchBytes;

    ReadBatcher(Buffer target, TransferWindow window) {
        this.target = target;
        this.window = window;
    }

    /** Offsets come in rising order. Batches are cut at round offsets, which keeps each huge page with one thread. */
    void add(ShardFile file, long position, long offset, long byteSize) {
        for (long done = 0; done < byteSize; ) {
            long at = offset + done;
            if (!file.equals(batchFile)
                    || batch.size() == BATCH_EXTENTS
                    || batch.getFirst().offset() / BATCH_BYTES != at / BATCH_BYTES) {
                submit();
            }
            long size = Math.min(byteSize - done, BATCH_BYTES - at % BATCH_BYTES);
            append(position + done, at, size);
            batchFile = file;
            done += size;
        }
    }

    /** Returns when every range has been read. */
    void finish() {
        submit();
        window.awaitAll();
    }

    private void append(long position, long offset, long byteSize) {
        Extent last = batch.isEmpty() ? null : batch.getLast();
        if (last != null
                && last.position() + last.byteSize() == position
                && last.offset() + last.byteSize() == offset) {
            batch.set(batch.size() - 1, new Extent(last.position(), last.offset(), last.byteSize() + byteSize));
        } else {
            batch.add(new Extent(position, offset, byteSize));
        }
        batchBytes += byteSize;
    }

    private void submit() {
        if (batchFile != null) {
            window.add(batchFile.use(file -> file.read(batch, target)), batchBytes);
        }
        batch.clear();
        batchFile = null;
        batchBytes = 0;
    }
}
