package dev.hotbay.shared.collective;

import static dev.hotbay.ffm.NativeMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.hotbay.collective.ReduceOp;

/**
 * The inner loops of a reduction, one element at a time. A subclass may be faster, but gives the same bits.
 *
 * <p>All arguments are raw addresses, and a target may be one of the inputs. Every NaN comes out as the canonical one,
 * since processors and compilers differ in which payload survives, and all ranks must agree.
 */
public class ReduceKernels {
    /** Combines two runs of elements, which are not bools or 16-bit floats. An average is summed. */
    public void combine(ElementType element, ReduceOp op, long left, long right, long target, int count) {
        switch (element) {
            case FLOAT32 -> floats(op, left, right, target, count);
            case FLOAT64 -> doubles(op, left, right, target, count);
            default -> integers(element, op, left, right, target, count);
        }
    }

    /** Divides float32 or float64 elements. */
    public void divide(ElementType element, long source, int divisor, long target, int count) {
        for (long i = 0; i < count; i++) {
            if (element == ElementType.FLOAT32) {
                store(target + 4 * i, ALL.get(JAVA_FLOAT_UNALIGNED, source + 4 * i) / divisor);
            } else {
                store(target + 8 * i, ALL.get(JAVA_DOUBLE_UNALIGNED, source + 8 * i) / divisor);
            }
        }
    }

    /** Converts 16-bit floats to float32, in other memory. */
    public void widen(ElementType element, long source, long target, int count) {
        for (long i = 0; i < count; i++) {
            short half = ALL.get(JAVA_SHORT_UNALIGNED, source + 2 * i);
            float value =
                    element == ElementType.FLOAT16 ? Float.float16ToFloat(half) : Float.intBitsToFloat(half << 16);
            store(target + 4 * i, value);
        }
    }

    /** Rounds float32 that these kernels made to the nearest 16-bit float, ties to even, in other memory. */
    public void narrow(ElementType element, long source, long target, int count) {
        for (long i = 0; i < count; i++) {
            int bits = ALL.get(JAVA_INT_UNALIGNED, source + 4 * i);
            short half = element == ElementType.FLOAT16
                    ? Float.floatToFloat16(Float.intBitsToFloat(bits))
                    : (short) ((bits + 0x7FFF + ((bits >>> 16) & 1)) >>> 16);
            ALL.set(JAVA_SHORT_UNALIGNED, target + 2 * i, half);
        }
    }

    /** Reads an integer, extended as its type is; only uint64 needs unsigned arithmetic afterwards. */
    static long loadInteger(ElementType element, long address) {
        return switch (element) {
            case INT8 -> ALL.get(JAVA_BYTE, address);
            case UINT8 -> Byte.toUnsignedLong(ALL.get(JAVA_BYTE, address));
            case INT16 -> ALL.get(JAVA_SHORT_UNALIGNED, address);
            case UINT16 -> Short.toUnsignedLong(ALL.get(JAVA_SHORT_UNALIGNED, address));
            case INT32 -> ALL.get(JAVA_INT_UNALIGNED, address);
            case UINT32 -> Integer.toUnsignedLong(ALL.get(JAVA_INT_UNALIGNED, address));
            default -> ALL.get(JAVA_LONG_UNALIGNED, address);
        };
    }

    static void storeInteger(ElementType element, long address, long value) {
        switch (element.bytes()) {
            case Byte.BYTES -> ALL.set(JAVA_BYTE, address, (byte) value);
            case Short.BYTES -> ALL.set(JAVA_SHORT_UNALIGNED, address, (short) value);
            case Integer.BYTES -> ALL.set(JAVA_INT_UNALIGNED, address, (int) value);
            default -> ALL.set(JAVA_LONG_UNALIGNED, address, value);
        }
    }

    private static void integers(ElementType element, ReduceOp op, long left, long right, long target, int count) {
        long bias = element == ElementType.UINT64 ? Long.MIN_VALUE : 0;
        int width = element.bytes();
        for (long at = 0; at < (long) count * width; at += width) {
            long a = loadInteger(element, left + at);
            long b = loadInteger(element, right + at);
            long result = switch (op) {
                case SUM, AVG -> a + b;
                case PRODUCT -> a * b;
                case MIN -> Math.min(a ^ bias, b ^ bias) ^ bias;
                case MAX -> Math.max(a ^ bias, b ^ bias) ^ bias;
            };
            storeInteger(element, target + at, result);
        }
    }

    private static void floats(ReduceOp op, long left, long right, long target, int count) {
        for (int i = 0; i < count; i++) {
            float a = ALL.get(JAVA_FLOAT_UNALIGNED, left + 4L * i);
            float b = ALL.get(JAVA_FLOAT_UNALIGNED, right + 4L * i);
            float result = switch (op) {
                case SUM, AVG -> a + b;
                case PRODUCT -> a * b;
                case MIN -> Math.min(a, b);
                case MAX -> Math.max(a, b);
            };
            store(target + 4L * i, result);
        }
    }

    private static void doubles(ReduceOp op, long left, long right, long target, int count) {
        for (int i = 0; i < count; i++) {
            double a = ALL.get(JAVA_DOUBLE_UNALIGNED, left + 8L * i);
            double b = ALL.get(JAVA_DOUBLE_UNALIGNED, right + 8L * i);
            double result = switch (op) {
                case SUM, AVG -> a + b;
                case PRODUCT -> a * b;
                case MIN -> Math.min(a, b);
                case MAX -> Math.max(a, b);
            };
            store(target + 8L * i, result);
        }
    }

    private static void store(long address, float value) {
        ALL.set(JAVA_INT_UNALIGNED, address, Float.floatToIntBits(value));
    }

    private static void store(long address, double value) {
        ALL.set(JAVA_LONG_UNALIGNED, address, Double.doubleToLongBits(value));
    }
}
