package dev.hotbay.shared.library;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeLibrary;

/** The C library's heap, for what outlives a revision of a bundle: unlike an arena, it is freed by a recorded call. */
@CHeader("stdlib.h")
public final class CHeap {
    private static final CFunction CALLOC = CFunction.of("calloc", ADDRESS, JAVA_LONG, JAVA_LONG);
    private static final CFunction FREE = CFunction.ofVoid("free", ADDRESS);

    private CHeap() {}

    /** Allocates zeroed memory, aligned to 16 bytes. */
    public static long allocate(long bytes) {
        long address = Bound.LIBC.function(CALLOC).call(1, bytes);
        if (address == 0) {
            throw new MemoryExhaustedException("calloc of " + bytes + " bytes failed. Free some of the host's memory.");
        }
        return address;
    }

    /** The function that takes it back. */
    public static NativeFunction free() {
        return Bound.LIBC.function(FREE);
    }

    private static final class Bound {
        static final NativeLibrary LIBC = NativeLibrary.process();
    }
}
