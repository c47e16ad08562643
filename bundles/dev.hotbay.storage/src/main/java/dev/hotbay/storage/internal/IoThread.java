package dev.hotbay.storage.internal;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A thread of the queue, with an aligned buffer that is made on first need and ends with it. */
final class IoThread extends Thread {
    private @Nullable Arena arena;
    private MemorySegment buffer = MemorySegment.NULL;

    /** It inherits nothing from the submitter, whose bundle may be gone before it is. */
    IoThread(Runnable worker, String name) {
        super(null, worker, name, 0, false);
        setContextClassLoader(null);
        setDaemon(true);
    }

    MemorySegment buffer() {
        if (arena != null && buffer.byteSize() == 0) {
            buffer = arena.allocate(ColdReads.BUFFER_BYTES, ColdReads.BLOCK);
        }
        return buffer;
    }

    @Override
    public void run() {
        try (Arena own = Arena.ofConfined()) {
            arena = own;
            super.run();
        }
    }
}
