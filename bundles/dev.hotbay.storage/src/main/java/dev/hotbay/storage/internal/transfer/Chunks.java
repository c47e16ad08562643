package dev.hotbay.storage.internal.transfer;

import dev.hotbay.storage.StorageFile.Extent;
import dev.hotbay.storage.internal.posix.UncachedIo;
import java.util.ArrayList;
import java.util.List;

/**
 * Splits a transfer's extents into chunks, for the threads that ask. For direct I/O every cut falls between two blocks of
 * the file. Otherwise cuts fall on multiples of the chunk size in memory, so that no two threads fault in one huge page.
 */
final class Chunks {
    private static final int MAX_PIECES = 512;

    private final List<Extent> extents;
    private final long chunkBytes;
    private final boolean cutsInFile;
    private int next;
    private long takenOfNext;

    Chunks(List<Extent> extents, long chunkBytes, boolean cutsInFile) {
        this.extents = extents;
        this.chunkBytes = cutsInFile ? chunkBytes - chunkBytes % UncachedIo.BLOCK : chunkBytes;
        this.cutsInFile = cutsInFile;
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
            long position = extent.position() + takenOfNext;
            long left = extent.byteSize() - takenOfNext;
            long toBoundary = chunkBytes - (cutsInFile ? position : offset) % chunkBytes;
            if (!cutsInFile || toBoundary < left) {
                room = Math.min(room, toBoundary);
            }
            if (cutsInFile && room < left) {
                room = Math.max(0, room - (position + room) % UncachedIo.BLOCK);
            }
            long size = Math.min(room, left);
            if (size > 0) {
                pieces.add(new Extent(position, offset, size));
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
