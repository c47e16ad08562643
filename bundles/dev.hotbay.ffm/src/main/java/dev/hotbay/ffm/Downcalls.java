package dev.hotbay.ffm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/**
 * The three method handles behind nearly every call.
 *
 * <p>Linking a handle costs milliseconds, and only a {@code static final} one is compiled to a direct call. The 64-bit
 * Linux calling conventions give each integer or pointer argument a whole register or stack word, and a callee ignores
 * words that it does not declare. So one handle serves every such signature up to its width. Each is linked on first
 * use.
 */
final class Downcalls {
    static final int NARROW = 6;
    static final int WIDE = 12;

    private Downcalls() {}

    static long narrow(MemorySegment target, long a, long b, long c, long d, long e, long f) {
        try {
            return (long) Narrow.HANDLE.invokeExact(target, a, b, c, d, e, f);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    static long wide(MemorySegment target, long[] words) {
        try {
            return (long) Wide.HANDLE.invokeExact(
                    target,
                    word(words, 0),
                    word(words, 1),
                    word(words, 2),
                    word(words, 3),
                    word(words, 4),
                    word(words, 5),
                    word(words, 6),
                    word(words, 7),
                    word(words, 8),
                    word(words, 9),
                    word(words, 10),
                    word(words, 11));
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    /** Leaves {@code errno} in the first four bytes of {@code state}, its only member on Linux. */
    static long capturingErrno(MemorySegment target, MemorySegment state, long[] words) {
        try {
            return (long) Capturing.HANDLE.invokeExact(
                    target,
                    state,
                    word(words, 0),
                    word(words, 1),
                    word(words, 2),
                    word(words, 3),
                    word(words, 4),
                    word(words, 5));
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    static long word(long[] words, int index) {
        return index < words.length ? words[index] : 0;
    }

    private static RuntimeException unchecked(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return thrown instanceof RuntimeException exception ? exception : new IllegalStateException(thrown);
    }

    @SuppressWarnings("restricted")
    private static MethodHandle link(int words, Linker.Option... options) {
        MemoryLayout[] parameters = new MemoryLayout[words];
        Arrays.fill(parameters, JAVA_LONG);
        return Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_LONG, parameters), options);
    }

    private static final class Narrow {
        static final MethodHandle HANDLE = link(NARROW);
    }

    private static final class Wide {
        static final MethodHandle HANDLE = link(WIDE);
    }

    private static final class Capturing {
        // Linked as variadic for the sake of open, fcntl and ioctl; fixed functions cannot tell the difference.
        static final MethodHandle HANDLE =
                link(NARROW, Linker.Option.captureCallState("errno"), Linker.Option.firstVariadicArg(1));
    }
}
