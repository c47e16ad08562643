package dev.hotbay.storage.internal.posix;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.Errno;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.descriptor.Libc;
import dev.hotbay.storage.StorageException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Moves bytes past the page cache, with O_DIRECT. By default that is for large reads of what is not cached: it is faster
 * than filling the cache, and keeps a model from being in memory twice. On request it is for all reads and writes.
 */
public final class UncachedIo implements AutoCloseable {
    /** O_DIRECT moves whole blocks, between aligned places. No disk's block is larger than this. */
    public static final long BLOCK = 4096;

    private static final long SMALLEST = 1 << 20;
    private static final long LARGEST_PAGE = 64 << 10;

    private final Descriptor file;
    private final boolean writable;
    private final boolean always;
    private @Nullable Descriptor direct;
    private long mapping;
    private long mappedBytes;
    private volatile @Nullable String refusal;

    public UncachedIo(Descriptor file, boolean writable, boolean always) {
        this.file = file;
        this.writable = writable;
        this.always = always;
    }

    /** Whether it takes every transfer, and not only large reads of what is not cached. */
    public boolean isAlways() {
        return always;
    }

    /** Why the file system would not do it, once that has happened. */
    public @Nullable String refusal() {
        return refusal;
    }

    /** Returns the bytes moved from the start of the range, or 0 to leave some, and any error, to an ordinary call. */
    public long moveSome(Direction direction, long address, long byteSize, long position) {
        if (refusal != null
                || position > Long.MAX_VALUE - byteSize - BLOCK // Its last block would end past any file.
                || !AlignedBuffer.isProvided()
                || (!always && (byteSize < SMALLEST || isCached(position + byteSize / 2)))) {
            return 0;
        }
        try {
            return direction == Direction.READ
                    ? readSome(address, byteSize, position)
                    : writeSome(address, byteSize, position);
        } catch (StorageException e) {
            if (direction == Direction.WRITE && e.code().orElse(0) == Errno.EIO) {
                throw e; // The page cache would take the bytes, and hide the disk's fault until a sync.
            }
            // A position past the largest file is the caller's mistake, and says nothing about the next transfer.
            if (e.code().orElse(0) != Errno.EFBIG && !Shortage.explains(e)) {
                refusal = e.getMessage();
                if (always) {
                    LoggerFactory.getLogger(UncachedIo.class).warn("Going through the page cache, as {}", refusal);
                }
            }
            return 0;
        }
    }

    private long readSome(long address, long byteSize, long position) {
        if ((address | position) % BLOCK == 0 && byteSize >= BLOCK) {
            return call(Libc.PREAD, address, byteSize - byteSize % BLOCK, position);
        }
        MemorySegment buffer = AlignedBuffer.get();
        long lead = position % BLOCK;
        long blocks = Math.min(Math.ceilDiv(lead + byteSize, BLOCK) * BLOCK, buffer.byteSize());
        // The last block may reach past the end of the file, which is no error.
        long useful = Math.clamp(call(Libc.PREAD, buffer.address(), blocks, position - lead) - lead, 0, byteSize);
        MemorySegment.copy(buffer, lead, NativeMemory.ALL, address, useful);
        return useful;
    }

    /** Only whole blocks: to read, change and write a partial one would race with whoever writes the rest of it. */
    private long writeSome(long address, long byteSize, long position) {
        long blocks = byteSize - byteSize % BLOCK;
        if (position % BLOCK != 0 || blocks == 0) {
            return 0;
        }
        if (address % BLOCK == 0) {
            return call(Libc.PWRITE, address, blocks, position);
        }
        MemorySegment buffer = AlignedBuffer.get();
        long size = Math.min(blocks, buffer.byteSize());
        MemorySegment.copy(NativeMemory.ALL, address, buffer, 0, size);
        return call(Libc.PWRITE, buffer.address(), size, position);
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

    private long call(CFunction function, long address, long byteSize, long position) {
        long result = Posix.call(function, direct().number(), address, byteSize, position);
        return Posix.check(result, function.name() + " with O_DIRECT", file.path());
    }

    private synchronized Descriptor direct() {
        if (direct == null) {
            direct = file.reopenDirect(writable && always);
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
