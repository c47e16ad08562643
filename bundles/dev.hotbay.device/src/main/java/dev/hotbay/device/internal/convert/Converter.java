package dev.hotbay.device.internal.convert;

import dev.hotbay.dlpack.DataType;
import dev.hotbay.shared.concurrent.ParallelLoop;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.Executor;
import org.slf4j.LoggerFactory;

/**
 * Converts from one floating-point type to another. Every value passes through float32, as in PyTorch, so a float64 is
 * rounded twice on its way to 16 bits.
 */
public final class Converter {
    /** What one thread takes at a time. Less would not repay waking it. */
    private static final int CHUNK_ELEMENTS = 1 << 18;

    /** So many float32 stay in the first-level cache, and short calls get the loops compiled early. */
    private static final int BLOCK_ELEMENTS = 1 << 11;

    private static final ScalarCasts FASTEST = fastest();

    private final ScalarCasts casts;
    private final DataType from;
    private final DataType to;

    /** For two types that differ, and that {@link dev.hotbay.device.Tensor#canConvert} accepts. */
    public Converter(DataType from, DataType to) {
        this(FASTEST, from, to);
    }

    Converter(ScalarCasts casts, DataType from, DataType to) {
        this.casts = casts;
        this.from = from;
        this.to = to;
    }

    /** Converts between two addresses, on this thread and, for a long run, on the helpers too. */
    public void convert(long source, long target, long count, Executor helpers) {
        ParallelLoop.run(
                Math.toIntExact(Math.ceilDiv(count, CHUNK_ELEMENTS)),
                Runtime.getRuntime().availableProcessors(),
                helpers,
                chunk -> {
                    long first = (long) chunk * CHUNK_ELEMENTS;
                    int elements = (int) Math.min(CHUNK_ELEMENTS, count - first);
                    convertChunk(source + from.byteSize(first), target + to.byteSize(first), elements);
                });
    }

    private void convertChunk(long source, long target, int count) {
        if (from.equals(DataType.FLOAT32) || to.equals(DataType.FLOAT32)) {
            convertBlocks(source, 0, target, count);
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment floats = arena.allocate((long) Math.min(count, BLOCK_ELEMENTS) * Float.BYTES);
            convertBlocks(source, floats.address(), target, count);
            floats.fill((byte) 0); // The values may be an isolated scope's.
        }
    }

    /** The block of floats is needed only where neither end is of float32. */
    private void convertBlocks(long source, long floats, long target, int count) {
        for (int done = 0; done < count; done += BLOCK_ELEMENTS) {
            int elements = Math.min(BLOCK_ELEMENTS, count - done);
            long in = source + (long) done * (from.bits() / Byte.SIZE);
            long out = target + (long) done * (to.bits() / Byte.SIZE);
            if (from.equals(DataType.FLOAT32)) {
                fromFloat32(in, out, elements);
            } else if (to.equals(DataType.FLOAT32)) {
                toFloat32(in, out, elements);
            } else {
                toFloat32(in, floats, elements);
                fromFloat32(floats, out, elements);
            }
        }
    }

    private void toFloat32(long source, long target, int count) {
        if (from.equals(DataType.BFLOAT16)) {
            casts.fromBfloat16(source, target, count);
        } else if (from.equals(DataType.FLOAT16)) {
            casts.fromFloat16(source, target, count);
        } else if (from.equals(DataType.FLOAT64)) {
            casts.fromFloat64(source, target, count);
        } else {
            casts.fromFloat8(Float8.valuesOf(from), source, target, count);
        }
    }

    private void fromFloat32(long source, long target, int count) {
        if (to.equals(DataType.BFLOAT16)) {
            casts.toBfloat16(source, target, count);
        } else if (to.equals(DataType.FLOAT16)) {
            casts.toFloat16(source, target, count);
        } else {
            casts.toFloat64(source, target, count);
        }
    }

    private static ScalarCasts fastest() {
        try {
            return new VectorCasts();
        } catch (LinkageError e) { // No such module, or vectors too short to halve.
            LoggerFactory.getLogger(Converter.class)
                    .info(
                            "Conversions are scalar, as the Vector API cannot be used ({}). To have it, start the JVM"
                                    + " with --add-modules jdk.incubator.vector.",
                            e.toString());
            return new ScalarCasts();
        }
    }
}
