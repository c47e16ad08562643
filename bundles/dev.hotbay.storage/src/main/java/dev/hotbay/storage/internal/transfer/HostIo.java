package dev.hotbay.storage.internal.transfer;

import dev.hotbay.storage.Route;
import dev.hotbay.storage.internal.posix.ColdReads;
import dev.hotbay.storage.internal.posix.Descriptor;
import dev.hotbay.storage.internal.posix.Direction;
import org.jspecify.annotations.Nullable;

/**
 * The system calls of one transfer, between its file and host memory.
 *
 * @param cold null where everything goes through the page cache
 */
public record HostIo(
        Descriptor file, Direction direction, @Nullable ColdReads cold) {
    static final Route CACHED = new Route(Route.Kind.DIRECT, "host memory, through the page cache");
    private static final Route UNCACHED = new Route(Route.Kind.DIRECT, "host memory, past the page cache");

    /** Moves every byte, or throws. */
    void move(long address, long byteSize, long position, TransferProgress progress) {
        for (long done = 0; done < byteSize; ) {
            long moved = cold == null ? 0 : cold.readSome(address + done, byteSize - done, position + done);
            if (moved > 0) {
                progress.add(moved, UNCACHED);
            } else {
                moved = file.moveSome(direction, address + done, byteSize - done, position + done);
                String refusal = cold == null ? null : cold.refusal();
                progress.add(
                        moved,
                        refusal == null ? CACHED : new Route(CACHED.kind(), CACHED.reason() + ", as " + refusal));
            }
            done += moved;
        }
    }
}
