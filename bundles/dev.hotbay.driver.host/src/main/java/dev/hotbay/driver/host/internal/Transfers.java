package dev.hotbay.driver.host.internal;

import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeLibrary;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;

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

    /** The caller takes every part that no helper has begun, so a busy pool slows nothing down. */
    private void split(long bytes, Part work) {
        int parts = parts(bytes);
        long stride = (bytes / parts) & -PART_ALIGNMENT;
        AtomicInteger next = new AtomicInteger();
        Semaphore ended = new Semaphore(0);
        Runnable worker = () -> {
            for (int part = next.getAndIncrement(); part < parts; part = next.getAndIncrement()) {
                try {
                    long offset = part * stride;
                    work.run(offset, part == parts - 1 ? bytes - offset : stride);
                } finally {
                    ended.release();
                }
            }
        };
        try {
            for (int helper = 1; helper < parts; helper++) {
                ForkJoinPool.commonPool().execute(worker);
            }
        } finally {
            // No helper may still be writing when the caller lets go of the memory.
            worker.run();
            ended.acquireUninterruptibly(parts);
        }
    }

    private interface Part {
        void run(long offset, long length);
    }
}
