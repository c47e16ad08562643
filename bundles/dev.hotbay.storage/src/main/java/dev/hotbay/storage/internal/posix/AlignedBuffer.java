package dev.hotbay.storage.internal.posix;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** One thread's bounce buffer for O_DIRECT, made on first need. */
public final class AlignedBuffer {
    private static final long LONGEST_RANGE = 4 << 20;

    private static final ScopedValue<AlignedBuffer> CURRENT = ScopedValue.newInstance();

    private final Arena arena;
    private final long byteSize;
    private MemorySegment segment = MemorySegment.NULL;

    private AlignedBuffer(Arena arena, long byteSize) {
        this.arena = arena;
        this.byteSize = byteSize;
    }

    /** Gives this thread a buffer for as long as the task runs. */
    public static void provideTo(Runnable task) {
        provideTo(LONGEST_RANGE, task);
    }

    /** The same for one range, with a buffer no larger than the blocks that it can touch. */
    public static void provideTo(long rangeBytes, Runnable task) {
        long blocks = Math.ceilDiv(Math.min(rangeBytes, LONGEST_RANGE), UncachedIo.BLOCK) + 1;
        try (Arena arena = Arena.ofConfined()) {
            var buffer = new AlignedBuffer(arena, blocks * UncachedIo.BLOCK);
            try {
                ScopedValue.where(CURRENT, buffer).run(task);
            } finally {
                // The C heap must not hand an isolated scope's bytes on.
                buffer.segment.fill((byte) 0);
            }
        }
    }

    public static boolean isProvided() {
        return CURRENT.isBound();
    }

    static MemorySegment get() {
        AlignedBuffer buffer = CURRENT.get();
        if (buffer.segment.byteSize() == 0) {
            buffer.segment = buffer.arena.allocate(buffer.byteSize, UncachedIo.BLOCK);
        }
        return buffer.segment;
    }
}
