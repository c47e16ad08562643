package dev.hotbay.itests.verify;

import dev.hotbay.core.HotbayException;
import dev.hotbay.device.spi.BatchedCopies;
import dev.hotbay.device.spi.BlockingWaits;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.DriverTraits;
import dev.hotbay.device.spi.ExportableMemory;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.PointerQueries;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.StridedCopies;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The fake driver, with the abilities that came after release 1.0.0. */
class FullDriver extends FakeDriver
        implements StridedCopies,
                BatchedCopies,
                BlockingWaits,
                StreamQueries,
                PointerQueries,
                DriverTraits,
                ExportableMemory {
    private record Block(long context, long start, long end) {}

    private final Set<Block> blocks = ConcurrentHashMap.newKeySet();

    @Override
    public Owned allocate(long context, long bytes) {
        Owned memory = super.allocate(context, bytes);
        var block = new Block(context, memory.handle(), memory.handle() + bytes);
        blocks.add(block);
        return new Owned(memory.handle(), () -> {
            blocks.remove(block);
            memory.release().run();
        });
    }

    @Override
    public Mapping createExportable(long context, long bytes) {
        return Pages.mapFile(Pages.newFile(bytes), bytes, true);
    }

    @Override
    public Mapping importReadOnly(long context, int descriptor, long bytes) {
        if (Pages.sizeOf(descriptor) < bytes) {
            throw new HotbayException("The memory is shorter than " + bytes + " bytes.");
        }
        return Pages.mapFile(Pages.duplicate(descriptor), bytes, false);
    }

    @Override
    public OptionalInt deviceOf(long address) {
        return blocks.stream()
                .filter(block -> block.start() <= address && address < block.end())
                .mapToInt(block -> (int) block.context() - 1)
                .findAny();
    }

    @Override
    public boolean copyRows(
            long context,
            CopyKind kind,
            long source,
            long sourcePitch,
            long target,
            long targetPitch,
            long width,
            long rows,
            long stream) {
        for (long row = 0; row < rows; row++) {
            copy(context, kind, source + row * sourcePitch, target + row * targetPitch, width, stream);
        }
        return true;
    }

    @Override
    public boolean fillRows(long context, long target, long pitch, byte value, long width, long rows, long stream) {
        for (long row = 0; row < rows; row++) {
            fill(context, target + row * pitch, value, width, stream);
        }
        return true;
    }

    @Override
    public boolean copyBatch(long context, CopyKind kind, long[] sources, long[] targets, long[] sizes, long stream) {
        for (int i = 0; i < sizes.length; i++) {
            copy(context, kind, sources[i], targets[i], sizes[i], stream);
        }
        return true;
    }

    @Override
    public void awaitEvent(long context, long event) {
        events.get(event).join();
    }

    @Override
    public boolean isPerThread(long stream) {
        return false;
    }

    @Override
    public CaptureStatus captureStatus(long context, long stream) {
        return queues.get(stream).isCapturing() ? CaptureStatus.ACTIVE : CaptureStatus.NONE;
    }

    @Override
    public boolean eventsSpanDevices() {
        return true;
    }
}
