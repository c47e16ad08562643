package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.driver.Waits;
import dev.hotbay.shared.concurrent.Backoff;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A segment that any thread may use. It dies when its last lease closes, and holds its memory until it has. */
final class SharedSegment {
    private final Arena arena;
    private final VendorContext context;
    private final Lease lease = Lease.of(this::kill);
    private @Nullable Lease memory;

    @SuppressWarnings("MustBeClosedChecker") // The last lease closes it.
    SharedSegment(VendorContext context) {
        this.context = context;
        arena = Arena.ofShared();
    }

    /** Makes the segment. This object does not refer to it, so that the collector can tell when it is dropped. */
    MemorySegment open(MemoryHandle handle, Lease held) {
        MemorySegment segment = handle.segmentIn(arena);
        memory = held.share();
        return segment;
    }

    Lease lease() {
        return lease;
    }

    private void kill() {
        if (tryClose()) {
            releaseMemory();
        } else { // A native call or a channel is using the segment at this moment.
            Thread.startVirtualThread(() -> {
                Backoff.SLEEPING.until(this::tryClose, Waits.FOREVER);
                context.threads().workers().execute(this::releaseMemory);
            });
        }
    }

    private boolean tryClose() {
        try {
            arena.close();
            return true;
        } catch (IllegalStateException e) {
            return !arena.scope().isAlive();
        }
    }

    private void releaseMemory() {
        if (memory != null) {
            memory.close();
        }
    }
}
