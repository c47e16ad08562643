package dev.hotbay.itests.verify;

import dev.hotbay.device.spi.BatchedCopies;
import dev.hotbay.device.spi.BlockingWaits;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.DriverTraits;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.StridedCopies;

/** The fake driver, with the abilities that came after release 1.0.0. */
class FullDriver extends FakeDriver
        implements StridedCopies, BatchedCopies, BlockingWaits, StreamQueries, DriverTraits {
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
