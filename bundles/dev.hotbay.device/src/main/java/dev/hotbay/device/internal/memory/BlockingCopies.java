package dev.hotbay.device.internal.memory;

import dev.hotbay.device.Memory;
import java.lang.foreign.MemorySegment;

/** The reads, writes, fills and copies of {@link Memory}, which return when they are done. */
public interface BlockingCopies {
    void read(MemoryHandle source, long offset, MemorySegment target);

    void write(MemoryHandle target, long offset, MemorySegment source);

    void fill(MemoryHandle target, byte value);

    void copy(MemoryHandle source, MemoryHandle target);

    void convert(TensorHandle source, TensorHandle target);
}
