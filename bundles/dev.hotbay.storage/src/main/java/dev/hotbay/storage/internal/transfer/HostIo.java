package dev.hotbay.storage.internal.transfer;

import dev.hotbay.storage.Route;
import dev.hotbay.storage.internal.posix.AlignedBuffer;
import dev.hotbay.storage.internal.posix.Descriptor;
import dev.hotbay.storage.internal.posix.Direction;
import dev.hotbay.storage.internal.posix.UncachedIo;
import org.jspecify.annotations.Nullable;

/**
 * The system calls of one transfer, between its file and host memory.
 *
 * @param uncached null where everything goes through the page cache
 */
public record HostIo(
        Descriptor file, Direction direction, @Nullable UncachedIo uncached) {
    static final Route CACHED = new Route(Route.Kind.DIRECT, "host memory, through the page cache");
    private static final Route UNCACHED = new Route(Route.Kind.DIRECT, "host memory, past the page cache");

    /** Whether every whole block is to go past the page cache. */
    boolean avoidsCache() {
        return uncached != null && uncached.isAlways();
    }

    /** Moves every byte, or throws. */
    void move(long address, long byteSize, long position, TransferProgress progress) {
        if (avoidsCache() && !AlignedBuffer.isProvided()) { // On a stream's thread.
            AlignedBuffer.provideTo(byteSize, () -> move(address, byteSize, position, progress));
            return;
        }
        for (long done = 0; done < byteSize; ) {
            long left = byteSize - done;
            long moved = uncached == null ? 0 : uncached.moveSome(direction, address + done, left, position + done);
            if (moved > 0) {
                progress.add(moved, UNCACHED);
            } else {
                moved = moveCached(address + done, left, position + done, progress);
            }
            done += moved;
        }
    }

    private long moveCached(long address, long byteSize, long position, TransferProgress progress) {
        String refusal = uncached == null ? null : uncached.refusal();
        long toNextBlock = Math.floorMod(-position, UncachedIo.BLOCK);
        long size = avoidsCache() && refusal == null && toNextBlock > 0 ? Math.min(byteSize, toNextBlock) : byteSize;
        long moved = file.moveSome(direction, address, size, position);
        progress.add(moved, refusal == null ? CACHED : new Route(CACHED.kind(), CACHED.reason() + ", as " + refusal));
        return moved;
    }
}
