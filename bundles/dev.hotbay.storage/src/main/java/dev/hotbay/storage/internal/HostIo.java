package dev.hotbay.storage.internal;

import dev.hotbay.storage.Route;
import org.jspecify.annotations.Nullable;

/**
 * The system calls of one transfer, between its file and host memory.
 *
 * @param cold null where everything goes through the page cache
 */
record HostIo(
        Descriptor file, Direction direction, @Nullable ColdReads cold) {
    static final Route CACHED = new Route(Route.Kind.DIRECT, "host memory, through the page cache");
    private static final Route UNCACHED = new Route(Route.Kind.DIRECT, "host memory, past the page cache");

    /** Moves every byte, or throws. */
    void move(long address, long byteSize, long position, Tally tally) {
        for (long done = 0; done < byteSize; ) {
            long moved = cold == null ? 0 : cold.readSome(address + done, byteSize - done, position + done);
            if (moved > 0) {
                tally.add(moved, UNCACHED);
            } else {
                moved = file.moveSome(direction, address + done, byteSize - done, position + done);
                String refusal = cold == null ? null : cold.refusal();
                tally.add(
                        moved,
                        refusal == null ? CACHED : new Route(CACHED.kind(), CACHED.reason() + ", as " + refusal));
            }
            done += moved;
        }
    }
}
