package dev.hotbay.storage.internal.posix;

import dev.hotbay.ffm.Errno;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.storage.StorageException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Reads large ranges that are not in the page cache with O_DIRECT. That is faster than filling the cache, and keeps a
 * model from being in memory twice.
 */
public final class ColdReads implements AutoCloseable {
    /** O_DIRECT moves whole blocks, between aligned places. No disk's block is larger than this. */
    static final long BLOCK = 4096;

    private static final long SMALLEST = 1 << 20;
    private static final long LARGEST_PAGE = 64 << 10;

    private final Descriptor file;
    private @Nullable Descriptor direct;
    private long mapping;
    private long mappedBytes;
    private volatile @Nullable String refusal;

    public ColdReads(Descriptor file) {
        this.file = file;
    }

    /** Why the file system would not do it, once that has happened. */
    public @Nullable String refusal() {
        return refusal;
    }

    /** Returns the bytes read from the start of the range, or 0 to leave them, and any error, to an ordinary read. */
    public long readSome(long address, long byteSize, long position) {
        if (byteSize < SMALLEST
                || refusal != null
                || !AlignedBuffer.isProvided()
                || isCached(position + byteSize / 2)) {
            return 0;
        }
        try {
            if ((address | position) % BLOCK == 0) {
                return read(address, byteSize - byteSize % BLOCK, position);
            }
            MemorySegment buffer = AlignedBuffer.get();
            long lead = position % BLOCK;
            long blocks = Math.min(Math.ceilDiv(lead + byteSize, BLOCK) * BLOCK, AlignedBuffer.BYTES);
            // The last block may reach past the end of the file, which is no error.
            long useful = Math.clamp(read(buffer.address(), blocks, position - lead) - lead, 0, byteSize);
            MemorySegment.copy(buffer, lead, NativeMemory.ALL, address, useful);
            return useful;
        } catch (StorageException e) {
            if (!Shortage.explains(e)) {
                refusal = e.getMessage();
            }
            return 0;
        }
    }

    @Override
    public synchronized void close() {
        if (direct != null) {
            direct.close();
        }
        if (mapping > 0) {
            Posix.call(Libc.MUNMAP, mapping, mappedBytes);
        }
    }

    private long read(long address, long byteSize, long position) {
        long result = Posix.call(Libc.PREAD, direct().number(), address, byteSize, position);
        return Posix.check(result, "pread with O_DIRECT", file.path());
    }

    private synchronized Descriptor direct() {
        if (direct == null) {
            direct = file.reopenDirect(false);
        }
        return direct;
    }

    /** Asks about one page, and says yes where Linux will not tell. */
    private boolean isCached(long position) {
        long page = mappedAddress(position - position % LARGEST_PAGE);
        try (Scratch resident = Scratch.take(Long.BYTES)) {
            return page < 0 || Posix.call(Libc.MINCORE, page, 1, resident.address()) < 0 || resident.getLong(0) != 0;
        }
    }

    /**
     * Returns a negative number for a position that is not mapped. The file is mapped once, as each change of the
     * address space stalls the page faults of the other threads. The mapping is never touched, so it cannot fault.
     */
    private synchronized long mappedAddress(long position) {
        if (mapping == 0 || mapping == -Errno.ENOMEM) {
            mappedBytes = Posix.call(Libc.LSEEK, file.number(), 0, Libc.SEEK_END);
            mapping = Posix.call(Libc.MMAP, 0, mappedBytes, Libc.PROT_NONE, Libc.MAP_SHARED, file.number(), 0);
        }
        return mapping > 0 && position < mappedBytes ? mapping + position : -1;
    }
}
