package dev.hotbay.collective.mpi.internal;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Native memory that grows on demand. It is never freed unless closed, as MPI may still write to it after a failure. */
final class Workspace implements AutoCloseable {
    private static final int ALIGNMENT = 64;

    /** The memory with its arena, if any is reserved. */
    private final AtomicReference<Map.@Nullable Entry<Arena, MemorySegment>> cell;

    /** @param cell empty at first; it may be a handle's */
    Workspace(AtomicReference<Map.@Nullable Entry<Arena, MemorySegment>> cell) {
        this.cell = cell;
    }

    /** The address of at least so many bytes. Growing loses the contents. */
    @SuppressWarnings("MustBeClosedChecker") // The arena is closed with the workspace.
    long reserve(long bytes) {
        Map.Entry<Arena, MemorySegment> held = cell.get();
        if (held == null || bytes > held.getValue().byteSize()) {
            close();
            Arena arena = Arena.ofShared();
            held = Map.entry(arena, arena.allocate(Long.highestOneBit(2 * Math.max(1, bytes) - 1), ALIGNMENT));
            cell.set(held);
        }
        return held.getValue().address();
    }

    @Override
    public void close() {
        Map.Entry<Arena, MemorySegment> held = cell.getAndSet(null);
        if (held != null) {
            held.getValue().fill((byte) 0); // It may hold an isolated scope's bytes.
            held.getKey().close();
        }
    }
}
