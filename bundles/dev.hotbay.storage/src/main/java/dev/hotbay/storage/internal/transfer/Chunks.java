package dev.hotbay.storage.internal.transfer;

import dev.hotbay.storage.StorageFile.Extent;
import java.util.ArrayList;
import java.util.List;

/**
 * Splits a transfer's extents into chunks, for the threads that ask. The cuts fall on multiples of the chunk size in
 * memory, so that no two threads fault in the same huge page.
 */
final class Chunks {
    private static final int MAX_PIECES = 512;

    private final List<Extent> extents;
    private final long chunkBytes;
    private int next;
    private long takenOfNext;

    Chunks(List<Extent> extents, long chunkBytes) {
        this.extents = extents;
        this.chunkBytes = chunkBytes;
    }

    /** About how many there are, for so many bytes. */
    long count(long byteSize) {
        return Math.max(Math.ceilDiv(byteSize, chunkBytes), Math.ceilDiv(extents.size(), MAX_PIECES));
    }

    synchronized boolean isExhausted() {
        return next == extents.size();
    }

    /** Drops the rest, after a failure. */
    synchronized void exhaust() {
        next = extents.size();
    }

    /** Returns pieces that add up to no more than a chunk, and none once all are taken. */
    synchronized List<Extent> take() {
        List<Extent> pieces = new ArrayList<>();
        long room = chunkBytes;
        while (room > 0 && pieces.size() < MAX_PIECES && !isExhausted()) {
            Extent extent = extents.get(next);
            long offset = extent.offset() + takenOfNext;
            room = Math.min(room, chunkBytes - offset % chunkBytes);
            long size = Math.min(room, extent.byteSize() - takenOfNext);
            if (size > 0) {
                pieces.add(new Extent(extent.position() + takenOfNext, offset, size));
            }
            room -= size;
            takenOfNext += size;
            if (takenOfNext == extent.byteSize()) {
                next++;
                takenOfNext = 0;
            }
        }
        return pieces;
    }
}
