package dev.hotbay.safetensors.internal.transfer;

import dev.hotbay.device.Buffer;
import dev.hotbay.safetensors.internal.shard.ShardFile;
import dev.hotbay.storage.StorageFile.Extent;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Joins neighbouring ranges, and submits them in batches that are small enough to show progress and to cancel. */
public final class ReadBatcher {
    private static final long BATCH_BYTES = 32 << 20;
    private static final int BATCH_EXTENTS = 4096;

    private final TransferWindow window;
    private final List<Extent> batch = new ArrayList<>();
    private @Nullable ShardFile batchFile;
    private @Nullable Buffer batchTarget;
    private long batchBytes;

    // The run of neighbours that is not yet in a batch.
    private @Nullable ShardFile runFile;
    private @Nullable Buffer runTarget;
    private long runPosition;
    private long runOffset;
    private long runBytes;

    public ReadBatcher(TransferWindow window) {
        this.window = window;
    }

    /** Adds a range to a list, as a part of the last one if it follows that at both ends. */
    static void append(List<Extent> extents, long position, long offset, long byteSize) {
        Extent last = extents.isEmpty() ? null : extents.getLast();
        if (last != null
                && last.position() + last.byteSize() == position
                && last.offset() + last.byteSize() == offset) {
            extents.set(extents.size() - 1, new Extent(last.position(), last.offset(), last.byteSize() + byteSize));
        } else {
            extents.add(new Extent(position, offset, byteSize));
        }
    }

    /** Offsets come in rising order. */
    @SuppressWarnings("ReferenceEquality") // Neither a file nor a buffer has an equal.
    public void add(ShardFile file, long position, Buffer target, long offset, long byteSize) {
        if (file != runFile
                || target != runTarget
                || position != runPosition + runBytes
                || offset != runOffset + runBytes
                || runBytes >= BATCH_BYTES) {
            endRun();
            runFile = file;
            runTarget = target;
            runPosition = position;
            runOffset = offset;
        }
        runBytes += byteSize;
    }

    /** Submits what has been added. */
    public void flush() {
        endRun();
        submit();
    }

    private void endRun() {
        if (runFile != null && runTarget != null) {
            addToBatches(runFile, runPosition, runTarget, runOffset, runBytes);
        }
        runFile = null;
        runBytes = 0;
    }

    /** Batches are cut at round offsets, which keeps each huge page with one thread. */
    private void addToBatches(ShardFile file, long position, Buffer target, long offset, long byteSize) {
        for (long done = 0; done < byteSize; ) {
            long at = offset + done;
            if (!file.equals(batchFile)
                    || !target.equals(batchTarget)
                    || batch.size() == BATCH_EXTENTS
                    || batch.getFirst().offset() / BATCH_BYTES != at / BATCH_BYTES) {
                submit();
            }
            long size = Math.min(byteSize - done, BATCH_BYTES - at % BATCH_BYTES);
            append(batch, position + done, at, size);
            batchFile = file;
            batchTarget = target;
            batchBytes += size;
            done += size;
        }
    }

    private void submit() {
        Buffer target = batchTarget;
        if (batchFile != null && target != null) {
            window.add(batchFile.use(file -> file.read(batch, target)), batchBytes);
        }
        batch.clear();
        batchFile = null;
        batchBytes = 0;
    }
}
