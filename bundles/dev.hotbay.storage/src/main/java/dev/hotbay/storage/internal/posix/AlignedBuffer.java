package dev.hotbay.storage.internal.posix;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** One thread's bounce buffer for O_DIRECT, made on first need. */
public final class AlignedBuffer {
    static final long BYTES = (4 << 20) + UncachedIo.BLOCK;

    private static final ScopedValue<AlignedBuffer> CURRENT = ScopedValue.newInstance();

    private final Arena arena;
    private MemorySegment segment = MemorySegment.NULL;

    private AlignedBuffer(Arena arena) {
        this.arena = arena;
    }

    /** Gives this thread a buffer for as long as the task runs. */
    public static void provideTo(Runnable task) {
        try (Arena arena = Arena.ofConfined()) {
            var buffer = new AlignedBuffer(arena);
            ScopedValue.where(CURRENT, buffer).run(task);
            // The C heap must not hand an isolated scope's bytes on.
            buffer.segment.fill((byte) 0);
        }
    }

    public static boolean isProvided() {
        return CURRENT.isBound();
    }

    static MemorySegment get() {
        AlignedBuffer buffer = CURRENT.get();
        if (buffer.segment.byteSize() == 0) {
            buffer.segment = buffer.arena.allocate(BYTES, UncachedIo.BLOCK);
        }
        return buffer.segment;
    }
}
