package dev.hotbay.driver.host.internal;

import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.shared.concurrent.ParallelLoop;
import java.util.Arrays;
import java.util.concurrent.ForkJoinPool;

/** Copies and fills. One core cannot saturate memory, so large ones are split over several. */
final class Transfers {
    /** Below this, waking another thread costs more than it saves. */
    private static final long SMALLEST_PART = 2L << 20;

    private static final int MOST_PARTS = 8;
    private static final long PART_ALIGNMENT = 4096;

    private final NativeFunction memcpy;
    private final NativeFunction memset;
    private final int cores;

    Transfers(NativeLibrary libc, int cores) {
        this.memcpy = libc.function(Libc.MEMCPY);
        this.memset = libc.function(Libc.MEMSET);
        this.cores = Math.min(cores, MOST_PARTS);
    }

    void copy(long source, long target, long bytes) {
        if (parts(bytes) < 2) {
            memcpy.call(target, source, bytes);
        } else {
            split(bytes, (offset, length) -> memcpy.call(target + offset, source + offset, length));
        }
    }

    void copy(long[] sources, long[] targets, long[] sizes) {
        long bytes = Arrays.stream(sizes).sum();
        // A part is a stretch of all the ranges laid end to end.
        Part stretch = (offset, length) -> {
            long start = 0;
            for (int index = 0; start < offset + length; start += sizes[index++]) {
                long from = Math.max(0, offset - start);
                long to = Math.min(sizes[index], offset + length - start);
                if (from < to) {
                    memcpy.call(targets[index] + from, sources[index] + from, to - from);
                }
            }
        };
        if (parts(bytes) < 2) {
            stretch.run(0, bytes);
        } else {
            split(bytes, stretch);
        }
    }

    void fill(long target, byte value, long bytes) {
        if (parts(bytes) < 2) {
            memset.call(target, value, bytes);
        } else {
            split(bytes, (offset, length) -> memset.call(target + offset, value, length));
        }
    }

    private int parts(long bytes) {
        return (int) Math.min(cores, bytes / SMALLEST_PART);
    }

    private void split(long bytes, Part work) {
        int parts = parts(bytes);
        long stride = (bytes / parts) & -PART_ALIGNMENT;
        ParallelLoop.run(parts, parts, ForkJoinPool.commonPool(), part -> {
            long offset = part * stride;
            work.run(offset, part == parts - 1 ? bytes - offset : stride);
        });
    }

    private interface Part {
        void run(long offset, long length);
    }
}
