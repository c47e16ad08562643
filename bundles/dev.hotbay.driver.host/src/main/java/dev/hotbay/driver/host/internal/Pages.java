package dev.hotbay.driver.host.internal;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.Errno;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.LoggerFactory;

/** Takes memory from the operating system. Pages are left untouched, so that whoever fills them faults them in. */
final class Pages {
    static final long HUGE = 2L << 20;

    private static final int ALIGNMENT = 256;
    /** The largest base page of any Linux. Mappings are multiples of it, and smaller blocks come from the heap. */
    static final long PAGE = 64L << 10;

    static final int READ_WRITE = Libc.PROT_READ | Libc.PROT_WRITE;

    private final NativeLibrary libc;
    private final long limit;
    private final AtomicBoolean warned = new AtomicBoolean();

    /** What was mapped, and the address in it to use. */
    record Range(long start, long length, long aligned) {}

    Pages(NativeLibrary libc, long limit) {
        this.libc = libc;
        this.limit = limit;
    }

    Owned allocate(long bytes) {
        if (bytes >= PAGE) {
            return map(withinLimit(bytes), READ_WRITE);
        }
        try (Scratch out = Scratch.take(Long.BYTES)) {
            long errno = libc.function(Libc.POSIX_MEMALIGN).call(out.address(), ALIGNMENT, bytes);
            if (errno != 0) {
                throw exhausted("posix_memalign", bytes, errno);
            }
            long address = out.getLong(0);
            return new Owned(address, RecordedCalls.NONE.then(libc.function(Libc.FREE), address));
        }
    }

    /** Always a mapping of its own, as unmapping unlocks these pages and no neighbour's. */
    Owned allocateLocked(long bytes) {
        Owned block = map(withinLimit(bytes), READ_WRITE);
        tryLock(block.handle(), bytes);
        return block;
    }

    Owned lock(long address, long bytes) {
        return new Owned(address, tryLock(address, bytes) ? unlock(address, bytes) : RecordedCalls.NONE);
    }

    Owned reserve(long bytes) {
        return map(bytes, Libc.PROT_NONE);
    }

    Owned commit(long address, long bytes) {
        long result = libc.function(Libc.MPROTECT).callOrErrno(address, withinLimit(bytes), READ_WRITE);
        if (result < 0) {
            throw exhausted("mprotect", bytes, -result);
        }
        RecordedCalls unlocked = tryLock(address, bytes) ? unlock(address, bytes) : RecordedCalls.NONE;
        return new Owned(
                address,
                unlocked.attempt(libc.function(Libc.MADVISE), address, bytes, Libc.MADV_DONTNEED)
                        .then(libc.function(Libc.MPROTECT), address, bytes, Libc.PROT_NONE));
    }

    private Owned map(long bytes, int protection) {
        Range range = range(bytes, protection);
        return new Owned(range.aligned, RecordedCalls.NONE.then(libc.function(Libc.MUNMAP), range.start, range.length));
    }

    Range range(long bytes, int protection) {
        if (bytes > Long.MAX_VALUE - 2 * HUGE) {
            throw exhausted("mmap", bytes, Errno.ENOMEM);
        }
        long length = roundUp(bytes, PAGE);
        long slack = length >= HUGE ? HUGE : 0;
        long start = libc.function(Libc.MMAP)
                .callOrErrno(0, length + slack, protection, Libc.MAP_PRIVATE | Libc.MAP_ANONYMOUS, -1, 0);
        if (start < 0) {
            throw exhausted("mmap", bytes, -start);
        }
        long address = slack == 0 ? start : roundUp(start, HUGE);
        if (slack != 0) {
            // Only a hint: a kernel without huge pages refuses it, and the memory works all the same.
            libc.function(Libc.MADVISE).call(address, length, Libc.MADV_HUGEPAGE);
        }
        // The slack stays mapped and untouched. It costs address space alone, and saves two system calls.
        return new Range(start, length + slack, address);
    }

    private boolean tryLock(long address, long bytes) {
        long result = libc.function(Libc.MLOCK).callOrErrno(address, bytes);
        if (result < 0 && warned.compareAndSet(false, true)) {
            LoggerFactory.getLogger(HostDriver.class)
                    .warn(
                            "mlock of {} bytes failed with {}, so pinned host memory may be swapped out. It works"
                                    + " all the same; to lock it, raise the memlock limit (ulimit -l).",
                            bytes,
                            Errno.name(result));
        }
        return result == 0;
    }

    private RecordedCalls unlock(long address, long bytes) {
        return RecordedCalls.NONE.attempt(libc.function(Libc.MUNLOCK), address, bytes);
    }

    /** The kernel may promise more than a container can ever have, and kill the process when it is touched. */
    long withinLimit(long bytes) {
        if (bytes > limit) {
            throw new MemoryExhaustedException(
                    "The host cannot give " + bytes + " bytes: this process may use " + limit
                            + " in all (ENOMEM). Ask for fewer bytes.",
                    Errno.ENOMEM);
        }
        return bytes;
    }

    static MemoryExhaustedException exhausted(String call, long bytes, long errno) {
        return new MemoryExhaustedException(
                call + " of " + bytes + " bytes failed with code " + errno + " (" + Errno.describe(errno)
                        + "). Close unused buffers or ask for fewer bytes.",
                (int) errno);
    }

    static long roundUp(long value, long powerOfTwo) {
        return (value + powerOfTwo - 1) & -powerOfTwo;
    }
}
