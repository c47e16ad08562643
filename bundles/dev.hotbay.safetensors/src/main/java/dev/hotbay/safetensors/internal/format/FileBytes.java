package dev.hotbay.safetensors.internal.format;

import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/** The bytes of one open file. */
public interface FileBytes {
    Path path();

    long size();

    /** Fills the whole segment, or throws. */
    void read(long position, MemorySegment target);

    /** The first bytes: as many as there are, up to a count. */
    default byte[] start(int count) {
        byte[] start = new byte[(int) Math.min(count, size())];
        read(0, MemorySegment.ofArray(start));
        return start;
    }

    default InputStream stream(long from, long to) {
        return new InputStream() {
            private long position = from;

            @Override
            public int read() {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
            }

            @Override
            public int read(byte[] target, int offset, int length) {
                if (position == to) {
                    return -1;
                }
                int count = (int) Math.min(length, to - position);
                FileBytes.this.read(position, MemorySegment.ofArray(target).asSlice(offset, count));
                position += count;
                return count;
            }
        };
    }
}
