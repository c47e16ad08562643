package dev.hotbay.emulators;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;

/** Calls an emulated library as a C program would, with no binding in between. */
final class Library {
    /** Stands for the out-parameter among the arguments of {@link #get}. */
    static final long OUT = Long.MIN_VALUE;

    private final Control control;

    Library(Path file) {
        control = new Control(file);
    }

    static MemorySegment bytes(int size, int value) {
        byte[] bytes = new byte[size];
        Arrays.fill(bytes, (byte) value);
        return Arena.global().allocateFrom(JAVA_BYTE, bytes);
    }

    static MemorySegment words(long... words) {
        return Arena.global().allocateFrom(JAVA_LONG, words);
    }

    int code(String symbol, long... arguments) {
        return (int) control.call(symbol, arguments);
    }

    void ok(String symbol, long... arguments) {
        assertThat(code(symbol, arguments)).as(symbol).isZero();
    }

    long get(String symbol, long... arguments) {
        MemorySegment out = words(0);
        long[] filled = Arrays.stream(arguments)
                .map(word -> word == OUT ? out.address() : word)
                .toArray();
        ok(symbol, filled);
        return out.get(JAVA_LONG, 0);
    }
}
