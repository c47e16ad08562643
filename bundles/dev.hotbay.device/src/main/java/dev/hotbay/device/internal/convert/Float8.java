package dev.hotbay.device.internal.convert;

import dev.hotbay.dlpack.DataType;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** The 256 values of each 8-bit float, as the bits of a float32. Where PyTorch has the type, the NaNs are its own. */
final class Float8 {
    private static final int INFINITY = 0x7F80_0000;
    private static final int QUIET = 0x0040_0000;

    /** For the formats whose one NaN has neither sign nor payload. */
    private static final int LONE_NAN = INFINITY | 1;

    private static final Map<DataType, int[]> TABLES = Map.of(
            DataType.FLOAT8_E3M4, table(bits -> withInfinities(bits, 4, 3)),
            DataType.FLOAT8_E4M3, table(bits -> withInfinities(bits, 3, 7)),
            DataType.FLOAT8_E5M2, table(bits -> withInfinities(bits, 2, 15)),
            DataType.FLOAT8_E4M3FN, table(bits -> (bits & 0x7F) == 0x7F ? special(bits, 3) : finite(bits, 3, 7)),
            DataType.FLOAT8_E4M3FNUZ, table(bits -> withUnsignedZero(bits, 3, 8)),
            DataType.FLOAT8_E4M3B11FNUZ, table(bits -> withUnsignedZero(bits, 3, 11)),
            DataType.FLOAT8_E5M2FNUZ, table(bits -> withUnsignedZero(bits, 2, 16)),
            DataType.FLOAT8_E8M0FNU,
                    table(bits -> bits == 0xFF ? LONE_NAN : Float.floatToRawIntBits(Math.scalb(1f, bits - 127))));

    private Float8() {}

    static int[] valuesOf(DataType type) {
        return Objects.requireNonNull(TABLES.get(type));
    }

    private static int[] table(IntUnaryOperator decode) {
        return IntStream.range(0, 256).map(decode).toArray();
    }

    /** As in IEEE 754, the highest exponent is for infinities and NaNs. */
    private static int withInfinities(int bits, int fractionBits, int bias) {
        boolean highest = (bits & 0x7F) >> fractionBits == 0x7F >> fractionBits;
        return highest ? special(bits, fractionBits) : finite(bits, fractionBits, bias);
    }

    /** What would be a negative zero is the NaN. */
    private static int withUnsignedZero(int bits, int fractionBits, int bias) {
        return bits == 0x80 ? LONE_NAN : finite(bits, fractionBits, bias);
    }

    private static int special(int bits, int fractionBits) {
        int fraction = bits & ((1 << fractionBits) - 1);
        return sign(bits) | INFINITY | (fraction == 0 ? 0 : QUIET | (fraction << (23 - fractionBits)));
    }

    private static int finite(int bits, int fractionBits, int bias) {
        int exponent = (bits & 0x7F) >> fractionBits;
        int significand = (bits & ((1 << fractionBits) - 1)) | (exponent == 0 ? 0 : 1 << fractionBits);
        float magnitude = Math.scalb((float) significand, Math.max(exponent, 1) - bias - fractionBits);
        return sign(bits) | Float.floatToRawIntBits(magnitude);
    }

    private static int sign(int bits) {
        return (bits & 0x80) << 24;
    }
}
