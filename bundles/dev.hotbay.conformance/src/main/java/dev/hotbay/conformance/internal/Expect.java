package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.device.Memory;
import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.text.Text;
import java.lang.reflect.Array;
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

    /** Compares two values, or two arrays by their elements. For arrays it gives the first index that differs. */
    static void expectEqual(String what, Object expected, Object actual) {
        if (Objects.deepEquals(expected, actual)) {
            return;
        }
        if (expected.getClass().isArray() && expected.getClass().isInstance(actual)) {
            int length = Math.min(Array.getLength(expected), Array.getLength(actual));
            for (int at = 0; at < length; at++) {
                if (!Objects.deepEquals(Array.get(expected, at), Array.get(actual, at))) {
                    throw mismatch(what, at, Array.get(expected, at), Array.get(actual, at));
                }
            }
            expectEqual(what + ", its length", Array.getLength(expected), Array.getLength(actual));
        }
        throw new AssertionError(what + ": expected " + shown(expected) + ", found " + shown(actual) + ".");
    }

    static AssertionError mismatch(String what, long index, Object expected, Object actual) {
        return new AssertionError("%s first differs at index %s: expected %s, found %s."
                .formatted(what, index, shown(expected), shown(actual)));
    }

    /** Waits for a figure that another thread brings about, such as the one that frees memory. */
    static void expectSoon(String what, long expected, LongSupplier actual) throws InterruptedException {
        if (!Backoff.SLEEPING.until(() -> actual.getAsLong() == expected, PATIENCE)) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            expectEqual(what, expected, actual.getAsLong());
        }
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
        expectFilled(what, value, memory.toByteArray());
    }

    static void expectFilled(String what, int value, byte[] bytes) {
        for (int at = 0; at < bytes.length; at++) {
            if (bytes[at] != (byte) value) {
                throw mismatch(what, at, (byte) value, bytes[at]);
            }
        }
    }

    private static String shown(Object value) {
        if (value instanceof Byte single) {
            return "0x%02X".formatted(single);
        }
        String text = Arrays.deepToString(new Object[] {value});
        return Text.printable(text.substring(1, text.length() - 1), 200);
    }
}
