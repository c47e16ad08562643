package dev.hotbay.device.internal.convert;

import static dev.hotbay.ffm.NativeMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

/**
 * The loops to and from float32, one element at a time. A subclass may be faster, but gives the same bits.
 *
 * <p>They round to the nearest value, and ties to even. Java leaves the bits of a 16-bit NaN open, so those are spelled
 * out, as PyTorch has them on x86-64.
 */
class ScalarCasts {
    static final int FLOAT_INFINITY = 0x7F80_0000;
    static final int FLOAT_QUIET_NAN = 0x7FC0_0000;
    static final int HALF_INFINITY = 0x7C00;
    static final int HALF_QUIET_NAN = 0x7E00;
    static final int HALF_FRACTION = 0x3FF;
    static final int BFLOAT_NAN = 0x7FC0;

    /** How many more bits of fraction a float32 has than a float16. */
    static final int EXTRA_BITS = 13;

    final void fromFloat8(int[] values, long source, long target, int count) {
        for (int i = 0; i < count; i++) {
            ALL.set(JAVA_INT_UNALIGNED, target + 4L * i, values[ALL.get(JAVA_BYTE, source + i) & 0xFF]);
        }
    }

    void fromFloat16(long source, long target, int count) {
        for (int i = 0; i < count; i++) {
            short half = ALL.get(JAVA_SHORT_UNALIGNED, source + 2L * i);
            int bits = (half & Short.MAX_VALUE) > HALF_INFINITY
                    ? (half << EXTRA_BITS) | FLOAT_QUIET_NAN
                    : Float.floatToRawIntBits(Float.float16ToFloat(half));
            ALL.set(JAVA_INT_UNALIGNED, target + 4L * i, bits);
        }
    }

    void fromBfloat16(long source, long target, int count) {
        for (int i = 0; i < count; i++) {
            ALL.set(JAVA_INT_UNALIGNED, target + 4L * i, ALL.get(JAVA_SHORT_UNALIGNED, source + 2L * i) << 16);
        }
    }

    void fromFloat64(long source, long target, int count) {
        for (int i = 0; i < count; i++) {
            ALL.set(JAVA_FLOAT_UNALIGNED, target + 4L * i, (float) ALL.get(JAVA_DOUBLE_UNALIGNED, source + 8L * i));
        }
    }

    void toFloat16(long source, long target, int count) {
        for (int i = 0; i < count; i++) {
            int bits = ALL.get(JAVA_INT_UNALIGNED, source + 4L * i);
            int half = (bits & Integer.MAX_VALUE) > FLOAT_INFINITY
                    ? ((bits >>> 16) & 0x8000) | HALF_QUIET_NAN | ((bits >>> EXTRA_BITS) & HALF_FRACTION)
                    : Float.floatToFloat16(Float.intBitsToFloat(bits));
            ALL.set(JAVA_SHORT_UNALIGNED, target + 2L * i, (short) half);
        }
    }

    void toBfloat16(long source, long target, int count) {
        for (int i = 0; i < count; i++) {
            int bits = ALL.get(JAVA_INT_UNALIGNED, source + 4L * i);
            int half = (bits & Integer.MAX_VALUE) > FLOAT_INFINITY
                    ? BFLOAT_NAN
                    : (bits + 0x7FFF + ((bits >>> 16) & 1)) >>> 16;
            ALL.set(JAVA_SHORT_UNALIGNED, target + 2L * i, (short) half);
        }
    }

    void toFloat64(long source, long target, int count) {
        for (int i = 0; i < count; i++) {
            ALL.set(JAVA_DOUBLE_UNALIGNED, target + 8L * i, (double) ALL.get(JAVA_FLOAT_UNALIGNED, source + 4L * i));
        }
    }
}
