package dev.hotbay.driver.host.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;

/** What the host driver uses of the C library. */
@CHeader({"stdlib.h", "string.h", "sys/mman.h"})
final class Libc {
    static final int PROT_NONE = 0x0;
    static final int PROT_READ = 0x1;
    static final int PROT_WRITE = 0x2;
    static final int MAP_SHARED = 0x1;
    static final int MAP_PRIVATE = 0x2;
    static final int MAP_FIXED = 0x10;
    static final int MAP_ANONYMOUS = 0x20;
    static final int MADV_DONTNEED = 4;
    static final int MADV_HUGEPAGE = 14;

    static final CFunction POSIX_MEMALIGN = CFunction.of("posix_memalign", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_LONG);
    static final CFunction FREE = CFunction.ofVoid("free", ADDRESS);
    static final CFunction MMAP =
            CFunction.of("mmap", ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG);
    static final CFunction MUNMAP = CFunction.of("munmap", JAVA_INT, ADDRESS, JAVA_LONG);
    static final CFunction MPROTECT = CFunction.of("mprotect", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT);
    static final CFunction MADVISE = CFunction.of("madvise", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT);
    static final CFunction MLOCK = CFunction.of("mlock", JAVA_INT, ADDRESS, JAVA_LONG);
    static final CFunction MUNLOCK = CFunction.of("munlock", JAVA_INT, ADDRESS, JAVA_LONG);
    static final CFunction MEMCPY = CFunction.of("memcpy", ADDRESS, ADDRESS, ADDRESS, JAVA_LONG);
    static final CFunction MEMSET = CFunction.of("memset", ADDRESS, ADDRESS, JAVA_INT, JAVA_LONG);

    private Libc() {}
}
