package dev.hotbay.driver.host.internal;

import static dev.hotbay.shared.descriptor.Descriptors.F_SEAL_FUTURE_WRITE;
import static dev.hotbay.shared.descriptor.Descriptors.F_SEAL_GROW;
import static dev.hotbay.shared.descriptor.Descriptors.F_SEAL_SEAL;
import static dev.hotbay.shared.descriptor.Descriptors.F_SEAL_SHRINK;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.ExportableMemory.Mapping;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.Errno;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.shared.descriptor.Descriptors;

/**
 * Exportable host memory: a sealed memory file. Its length is fixed, so no holder can make another's access fault, and
 * only the mapping that it was made with can ever write to it.
 */
final class MemoryFiles {
    private static final int SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE | F_SEAL_SEAL;

    /** Linux 6.1 and later. The C library's headers may be older. */
    private static final int MADV_COLLAPSE = 25;

    private final NativeLibrary libc;
    private final Pages pages;

    MemoryFiles(NativeLibrary libc, Pages pages) {
        this.libc = libc;
        this.pages = pages;
    }

    Mapping create(long bytes) {
        long length = Pages.roundUp(pages.withinLimit(bytes), bytes < Pages.HUGE ? Pages.PAGE : Pages.HUGE);
        Mapping mapping = map(Descriptors.createMemoryFile("hotbay", length), length, Pages.READ_WRITE);
        long result = Descriptors.addSeals(mapping.descriptor(), SEALS);
        if (result < 0) {
            mapping.memory().release().run();
            throw new UnavailableException(
                    "The host cannot share memory between processes: sealing a memory file failed with "
                            + Errno.describe(result) + ". That needs Linux 5.1 or later.",
                    (int) -result);
        }
        if (length >= Pages.HUGE) {
            backWithHugePages(mapping.memory().handle(), length);
        }
        return mapping;
    }

    Mapping importReadOnly(int descriptor, long bytes) {
        // In this order: a length means something only once it cannot change.
        if ((Descriptors.seals(descriptor) & SEALS) != SEALS || Descriptors.size(descriptor) < bytes) {
            throw new HotbayException("The descriptor is not that of a sealed memory file of " + bytes + " bytes.");
        }
        return map(Descriptors.duplicate(descriptor), bytes, Libc.PROT_READ);
    }

    /** Takes the descriptor over. The file goes into reserved space, which starts on a huge page. */
    private Mapping map(int file, long bytes, int protection) {
        RecordedCalls release = Descriptors.deferClose(RecordedCalls.NONE, file);
        try {
            Pages.Range space = pages.range(bytes, Libc.PROT_NONE);
            release = release.then(libc.function(Libc.MUNMAP), space.start(), space.length());
            long result = libc.function(Libc.MMAP)
                    .callOrErrno(space.aligned(), bytes, protection, Libc.MAP_SHARED | Libc.MAP_FIXED, file, 0);
            if (result < 0) {
                throw Pages.exhausted("mmap", bytes, -result);
            }
            libc.function(Libc.MADVISE).call(space.aligned(), bytes, Libc.MADV_HUGEPAGE);
            return new Mapping(new Owned(space.aligned(), release), bytes, file);
        } catch (RuntimeException e) {
            release.run();
            throw e;
        }
    }

    /**
     * With huge pages, a process that attaches takes one page fault for every 2 MiB and not for every 64 KiB. Most
     * systems give a memory file none, whatever the advice, but a collapse ignores that setting. It needs one small page
     * to start from in each huge one. Where it is refused, the memory works all the same.
     */
    private void backWithHugePages(long address, long bytes) {
        for (long page = address; page < address + bytes; page += Pages.HUGE) {
            NativeMemory.ALL.set(JAVA_BYTE, page, (byte) 0);
            libc.function(Libc.MADVISE).call(page, Pages.HUGE, MADV_COLLAPSE);
        }
    }
}
