package dev.hotbay.shared.descriptor;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.core.HotbayException;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.Errno;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;

/** The system calls on descriptors and memory files. No descriptor from here is inherited by a child's program. */
@CHeader({"fcntl.h", "sys/mman.h", "unistd.h"})
public final class Descriptors {
    public static final int F_SEAL_SEAL = 0x1;
    public static final int F_SEAL_SHRINK = 0x2;
    public static final int F_SEAL_GROW = 0x4;
    public static final int F_SEAL_WRITE = 0x8;
    public static final int F_SEAL_FUTURE_WRITE = 0x10;

    private static final int F_SETFD = 2;
    private static final int F_DUPFD_CLOEXEC = 1030;
    private static final int F_ADD_SEALS = 1033;
    private static final int F_GET_SEALS = 1034;
    private static final int FD_CLOEXEC = 1;
    private static final int MFD_CLOEXEC = 0x1;
    private static final int MFD_ALLOW_SEALING = 0x2;

    private static final CFunction FCNTL = CFunction.of("fcntl", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG);
    private static final CFunction MEMFD_CREATE = CFunction.of("memfd_create", JAVA_INT, ADDRESS, JAVA_INT);
    private static final CFunction FTRUNCATE = CFunction.of("ftruncate", JAVA_INT, JAVA_INT, JAVA_LONG);

    private static final NativeLibrary LIBC = NativeLibrary.process();

    private Descriptors() {}

    /** Makes a file of zeros that lives in memory alone. Its name only shows under {@code /proc}. */
    public static int createMemoryFile(String name, long bytes) {
        int file;
        try (Scratch text = Scratch.of(name)) {
            file = (int) call(MEMFD_CREATE, text.address(), MFD_CLOEXEC | MFD_ALLOW_SEALING);
        }
        try {
            call(FTRUNCATE, file, bytes);
            return file;
        } catch (RuntimeException e) {
            close(file);
            throw e;
        }
    }

    /** Sets a file's length, and says whether that was allowed. */
    public static boolean resize(int file, long bytes) {
        return tryCall(FTRUNCATE, file, bytes) == 0;
    }

    /** Returns 0, or the negated {@code errno}. */
    public static long addSeals(int file, int seals) {
        return tryCall(FCNTL, file, F_ADD_SEALS, seals);
    }

    /** The seals of a memory file; anything else has none. */
    public static int seals(int descriptor) {
        return (int) Math.max(0, tryCall(FCNTL, descriptor, F_GET_SEALS, 0));
    }

    /** The length of a file or a DMA buffer; negative for what has none. */
    public static long size(int descriptor) {
        return tryCall(Libc.LSEEK, descriptor, 0, Libc.SEEK_END);
    }

    /** Never gives 0, 1 or 2, which vendors and libraries take for a null handle or a standard stream. */
    public static int duplicate(int descriptor) {
        return (int) call(FCNTL, descriptor, F_DUPFD_CLOEXEC, 3);
    }

    public static void closeOnExec(int descriptor) {
        call(FCNTL, descriptor, F_SETFD, FD_CLOEXEC);
    }

    public static void close(int descriptor) {
        tryCall(Libc.CLOSE, descriptor);
    }

    /** Has recorded calls end by closing a descriptor. */
    public static RecordedCalls deferClose(RecordedCalls calls, int descriptor) {
        return calls.defer(LIBC.function(Libc.CLOSE), descriptor);
    }

    /** Calls the C library, and gives the result or the negated {@code errno}. */
    public static long tryCall(CFunction function, long... arguments) {
        return LIBC.function(function).callOrErrno(arguments);
    }

    /** Makes a call of the C library that must succeed. */
    public static long call(CFunction function, long... arguments) {
        long result = tryCall(function, arguments);
        if (result < 0) {
            throw failure(function, result);
        }
        return result;
    }

    public static HotbayException failure(CFunction function, long errno) {
        int code = (int) Math.abs(errno);
        return new HotbayException(
                function.name() + " failed with code " + code + " (" + Errno.describe(code) + ")."
                        + (code == Errno.EMFILE ? " Raise the limit of open files (ulimit -n)." : ""),
                code);
    }
}
