package dev.hotbay.driver.cuda.internal;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;

import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.driver.ContextCalls;
import dev.hotbay.shared.driver.CopyBatch;

/** Two-dimensional and batched copies on one stream. With unified addressing, the addresses say the direction. */
record CudaCopies(CudaRuntime cuda, ContextCalls calls, long context, long stream) {
    /** The attribute {@code CU_DEVICE_ATTRIBUTE_MAX_PITCH} is an {@code int}. */
    private static final long MAX_PITCH = Integer.MAX_VALUE;

    private static final Side SOURCE = new Side(offset("srcMemoryType"), offset("srcDevice"), offset("srcPitch"));
    private static final Side TARGET = new Side(offset("dstMemoryType"), offset("dstDevice"), offset("dstPitch"));
    private static final long WIDTH = offset("WidthInBytes");
    private static final long HEIGHT = offset("Height");
    private static final long ACCESS_ORDER = Cuda.MEMCPY_ATTRIBUTES.byteOffset(groupElement("srcAccessOrder"));

    boolean copyRows(long source, long sourcePitch, long target, long targetPitch, long width, long rows) {
        if (Math.max(sourcePitch, targetPitch) > MAX_PITCH) {
            return false;
        }
        try (Scratch copy = Scratch.take(Cuda.MEMCPY_2D.byteSize())) {
            SOURCE.describe(copy, source, sourcePitch);
            TARGET.describe(copy, target, targetPitch);
            copy.setLong(WIDTH, width);
            copy.setLong(HEIGHT, rows);
            // Within a device, CUDA may refuse a pitch that did not come from cuMemAllocPitch.
            int code = calls.tryQueue(context, stream, Cuda.MEMCPY_2D_ASYNC, copy.address(), stream);
            return cuda.checkOr(Cuda.MEMCPY_2D_ASYNC, code, Cuda.CUDA_ERROR_INVALID_VALUE);
        }
    }

    boolean fillRows(long target, long pitch, byte value, long width, long rows) {
        if (pitch > MAX_PITCH) {
            return false;
        }
        calls.queue(
                context, stream, Cuda.MEMSET_D2D8_ASYNC, target, pitch, Byte.toUnsignedInt(value), width, rows, stream);
        return true;
    }

    /** CUDA takes no batch on the legacy stream. It refuses one in a capture too, and leaves that capture sound. */
    boolean copyBatch(long[] sources, long[] targets, long[] sizes) {
        if (stream == 0 || stream == Cuda.CU_STREAM_LEGACY) {
            return false;
        }
        try (CopyBatch batch = new CopyBatch(sources, targets, sizes);
                Scratch attributes = Scratch.take(Cuda.MEMCPY_ATTRIBUTES.byteSize());
                Scratch fromFirstCopy = Scratch.take(Long.BYTES)) {
            attributes.setInt(ACCESS_ORDER, Cuda.CU_MEMCPY_SRC_ACCESS_ORDER_STREAM);
            int code = calls.tryQueue(
                    context,
                    stream,
                    Cuda.MEMCPY_BATCH_ASYNC,
                    batch.targets(),
                    batch.sources(),
                    batch.sizes(),
                    sizes.length,
                    attributes.address(),
                    fromFirstCopy.address(),
                    1,
                    stream);
            return cuda.checkOr(Cuda.MEMCPY_BATCH_ASYNC, code, Cuda.CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        }
    }

    private static long offset(String member) {
        return Cuda.MEMCPY_2D.byteOffset(groupElement(member));
    }

    /** The offsets of one end's members in {@code CUDA_MEMCPY2D}. */
    private record Side(long type, long address, long pitch) {
        void describe(Scratch copy, long firstRow, long rowPitch) {
            copy.setInt(type, Cuda.CU_MEMORYTYPE_UNIFIED);
            copy.setLong(address, firstRow);
            copy.setLong(pitch, rowPitch);
        }
    }
}
