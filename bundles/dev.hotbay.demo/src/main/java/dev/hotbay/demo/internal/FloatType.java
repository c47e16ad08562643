package dev.hotbay.demo.internal;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.hotbay.dlpack.DataType;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Optional;

/** The floating-point types that collectives reduce. The demo's own arithmetic, so that its check is independent. */
enum FloatType {
    FLOAT32,
    BFLOAT16,
    FLOAT16,
    FLOAT64;

    static Optional<FloatType> of(DataType type) {
        return Arrays.stream(values())
                .filter(each -> each.dataType().equals(type))
                .findAny();
    }

    DataType dataType() {
        return switch (this) {
            case FLOAT32 -> DataType.FLOAT32;
            case BFLOAT16 -> DataType.BFLOAT16;
            case FLOAT16 -> DataType.FLOAT16;
            case FLOAT64 -> DataType.FLOAT64;
        };
    }

    long count(MemorySegment values) {
        return values.byteSize() / dataType().byteSize(1);
    }

    double get(MemorySegment values, long index) {
        return switch (this) {
            case FLOAT32 -> values.getAtIndex(JAVA_FLOAT_UNALIGNED, index);
            case BFLOAT16 -> Float.intBitsToFloat(values.getAtIndex(JAVA_SHORT_UNALIGNED, index) << 16);
            case FLOAT16 -> Float.float16ToFloat(values.getAtIndex(JAVA_SHORT_UNALIGNED, index));
            case FLOAT64 -> values.getAtIndex(JAVA_DOUBLE_UNALIGNED, index);
        };
    }

    void set(MemorySegment values, long index, double value) {
        switch (this) {
            case FLOAT32 -> values.setAtIndex(JAVA_FLOAT_UNALIGNED, index, (float) value);
            case BFLOAT16 -> values.setAtIndex(JAVA_SHORT_UNALIGNED, index, bfloat16((float) value));
            case FLOAT16 -> values.setAtIndex(JAVA_SHORT_UNALIGNED, index, Float.floatToFloat16((float) value));
            case FLOAT64 -> values.setAtIndex(JAVA_DOUBLE_UNALIGNED, index, value);
        }
    }

    /** The nearest value of this type. */
    double round(double value) {
        return switch (this) {
            case FLOAT32 -> (float) value;
            case BFLOAT16 -> Float.intBitsToFloat(bfloat16((float) value) << 16);
            case FLOAT16 -> Float.float16ToFloat(Float.floatToFloat16((float) value));
            case FLOAT64 -> value;
        };
    }

    /** Rounds to nearest, ties to even. */
    private static short bfloat16(float value) {
        int bits = Float.floatToIntBits(value);
        return (short) ((bits + 0x7fff + ((bits >>> 16) & 1)) >>> 16);
    }
}
