package dev.hotbay.itests.verify;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeLibrary;

/** Anonymous mappings, which unlike the C library's blocks leave the process as soon as they are freed. */
final class Pages {
    private static final int READ_WRITE = 3;
    private static final int PRIVATE_ANONYMOUS = 0x22;
    private static final NativeFunction MMAP = NativeLibrary.process()
            .function(CFunction.of("mmap", JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG));
    private static final NativeFunction MUNMAP =
            NativeLibrary.process().function(CFunction.of("munmap", JAVA_INT, JAVA_LONG, JAVA_LONG));

    private Pages() {}

    static long map(long bytes) {
        long address = MMAP.call(0, bytes, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0);
        if (address == -1) {
            throw new IllegalStateException("mmap refused " + bytes + " bytes");
        }
        return address;
    }

    static void unmap(long address, long bytes) {
        MUNMAP.call(address, bytes);
    }
}
