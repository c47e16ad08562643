package dev.hotbay.shared.driver;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.Scratch;
import java.lang.foreign.MemorySegment;

/** The three arrays of a batched copy, in native memory for the length of one call. */
public final class CopyBatch implements AutoCloseable {
    private final long arrayBytes;
    private final Scratch memory;

    /** Copies arrays of equal length. */
    public CopyBatch(long[] sources, long[] targets, long[] sizes) {
        int count = sizes.length;
        if (sources.length != count || targets.length != count) {
            throw new IllegalArgumentException("A batch needs one source and one target for each size.");
        }
        arrayBytes = (long) count * Long.BYTES;
        memory = Scratch.take(3 * arrayBytes);
        MemorySegment.copy(sources, 0, memory.segment(), JAVA_LONG, 0, count);
        MemorySegment.copy(targets, 0, memory.segment(), JAVA_LONG, arrayBytes, count);
        MemorySegment.copy(sizes, 0, memory.segment(), JAVA_LONG, 2 * arrayBytes, count);
    }

    /** The address of the sources. */
    public long sources() {
        return memory.address();
    }

    /** The address of the targets. */
    public long targets() {
        return memory.address() + arrayBytes;
    }

    /** The address of the sizes. */
    public long sizes() {
        return memory.address() + 2 * arrayBytes;
    }

    @Override
    public void close() {
        memory.close();
    }
}
