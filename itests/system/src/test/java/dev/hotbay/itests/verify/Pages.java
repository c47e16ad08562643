package dev.hotbay.itests.verify;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.device.spi.ExportableMemory.Mapping;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.Scratch;

/** Mappings, which unlike the C library's blocks leave the process as soon as they are freed. */
final class Pages {
    private static final int READ_WRITE = 3;
    private static final int PRIVATE_ANONYMOUS = 0x22;
    private static final int SHARED = 0x1;
    private static final int MFD_ALLOW_SEALING = 0x2;
    private static final int F_ADD_SEALS = 1033;
    private static final int F_SEAL_SHRINK = 0x2;
    private static final int SEEK_END = 2;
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

    /** A memory file that cannot shrink. */
    static int newFile(long bytes) {
        int file = newUnsealedFile(bytes);
        call("fcntl", file, F_ADD_SEALS, F_SEAL_SHRINK);
        return file;
    }

    static int newUnsealedFile(long bytes) {
        try (Scratch name = Scratch.of("fake")) {
            int file = (int) call("memfd_create", name.address(), MFD_ALLOW_SEALING, 0);
            call("ftruncate", file, bytes, 0);
            return file;
        }
    }

    static long sizeOf(int file) {
        return call("lseek", file, 0, SEEK_END);
    }

    static int duplicate(int file) {
        return (int) call("dup", file, 0, 0);
    }

    /** Takes the file over. */
    static Mapping mapFile(int file, long bytes, boolean writable) {
        long address = MMAP.call(0, bytes, writable ? READ_WRITE : 1, SHARED, file, 0);
        Runnable release = () -> {
            unmap(address, bytes);
            call("close", file, 0, 0);
        };
        return new Mapping(new Owned(address, release), bytes, file);
    }

    /** A function with fewer parameters ignores the rest. */
    private static long call(String function, long first, long second, long third) {
        return NativeLibrary.process()
                .function(CFunction.of(function, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG))
                .call(first, second, third);
    }

    static void unmap(long address, long bytes) {
        MUNMAP.call(address, bytes);
    }
}
