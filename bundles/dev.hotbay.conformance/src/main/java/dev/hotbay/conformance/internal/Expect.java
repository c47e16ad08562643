package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.device.Memory;
import dev.hotbay.shared.text.Text;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.LongSupplier;

/** The kit's assertions. It ships with the product, so it leans on no test library. */
final class Expect {
    private Expect() {}

    static void expect(boolean condition, String otherwise) {
        if (!condition) {
            throw new AssertionError(otherwise);
        }
    }

    static void expectEqual(String what, long expected, long actual) {
        expect(expected == actual, what + ": expected " + expected + ", found " + actual + ".");
    }

    /** Compares two values, or two arrays by their elements. */
    static void expectEqual(String what, Object expected, Object actual) {
        if (!Objects.deepEquals(expected, actual)) {
            throw new AssertionError(what + ": expected " + shown(expected) + ", found " + shown(actual) + ".");
        }
    }

    /** Waits for a figure that another thread brings about, such as the one that frees memory. */
    static void expectSoon(String what, long expected, LongSupplier actual) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        long found = actual.getAsLong();
        while (found != expected && System.nanoTime() - deadline < 0) {
            Thread.sleep(1);
            found = actual.getAsLong();
        }
        expectEqual(what, expected, found);
    }

    static <T extends RuntimeException> T expectThrows(String what, Class<T> type, Runnable action) {
        try {
            action.run();
        } catch (RuntimeException e) {
            if (type.isInstance(e)) {
                return type.cast(e);
            }
            throw new AssertionError(what + ": expected " + type.getSimpleName() + ", found " + e, e);
        }
        throw new AssertionError(what + ": expected " + type.getSimpleName() + ", but nothing was thrown.");
    }

    static void expectFilled(String what, int value, Memory memory) {
        byte[] bytes = memory.toByteArray();
        for (int at = 0; at < bytes.length; at++) {
            if (bytes[at] != (byte) value) {
                expectEqual(what + ", byte " + at, value, Byte.toUnsignedInt(bytes[at]));
            }
        }
    }

    private static String shown(Object value) {
        String text = Arrays.deepToString(new Object[] {value});
        return Text.printable(text.substring(1, text.length() - 1), 200);
    }
}
