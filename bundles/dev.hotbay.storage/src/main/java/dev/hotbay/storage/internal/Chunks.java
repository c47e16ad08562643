package dev.hotbay.storage.internal;

import dev.hotbay.storage.StorageFile.Extent;
import java.util.ArrayList;
import java.util.List;

/**
 * Deals out a transfer's extents in chunks, to the threads that ask. The cuts fall on multiples of the chunk size in
 * memory, so that no two threads fault in the same huge page.
 */
final class Chunks {
    private static final int MOST_PIECES = 512;

    private final List<Extent> extents;
    private final long chunkBytes;
    private int next;
    private long dealtOfNext;

    Chunks(List<Extent> extents, long chunkBytes) {
        this.extents = extents;
        this.chunkBytes = chunkBytes;
    }

    /** About how many there are, for so many bytes. */
    long count(long byteSize) {
        return Math.max(Math.ceilDiv(byteSize, chunkBytes), Math.ceilDiv(extents.size(), MOST_PIECES));
    }

    synchronized boolean isExhausted() {
        return next == extents.size();
    }

    /** Drops the rest, after a failure. */
    synchronized void exhaust() {
        next = extents.size();
    }

    /** Returns pieces that add up to no more than a chunk, and none once all are dealt. */
    synchronized List<Extent> take() {
        List<Extent> pieces = new ArrayList<>();
        long room = chunkBytes;
        while (room > 0 && pieces.size() < MOST_PIECES && !isExhausted()) {
            Extent extent = extents.get(next);
            long offset = extent.offset() + dealtOfNext;
            room = Math.min(room, chunkBytes - offset % chunkBytes);
            long size = Math.min(room, extent.byteSize() - dealtOfNext);
            if (size > 0) {
                pieces.add(new Extent(extent.position() + dealtOfNext, offset, size));
            }
            room -= size;
            dealtOfNext += size;
            if (dealtOfNext == extent.byteSize()) {
                next++;
                dealtOfNext = 0;
            }
        }
        return pieces;
    }
}
