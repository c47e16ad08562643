package dev.hotbay.collective.mpi.internal;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Native memory that grows on demand. It is never freed unless closed, as MPI may still write to it after a failure. */
final class Workspace implements AutoCloseable {
    private static final int ALIGNMENT = 64;

    private @Nullable Arena arena;
    private MemorySegment memory = MemorySegment.NULL;

    /** The address of at least so many bytes. Growing loses the contents. */
    @SuppressWarnings("MustBeClosedChecker") // The arena is closed with the workspace.
    long reserve(long bytes) {
        if (bytes > memory.byteSize()) {
            close();
            arena = Arena.ofShared();
            memory = arena.allocate(Long.highestOneBit(2 * bytes - 1), ALIGNMENT);
        }
        return memory.address();
    }

    @Override
    public void close() {
        if (arena != null) {
            memory.fill((byte) 0); // It may hold an isolated scope's bytes.
            arena.close();
            arena = null;
            memory = MemorySegment.NULL;
        }
    }
}
