package dev.hotbay.collective.shm.internal;

import static dev.hotbay.ffm.NativeMemory.ALL;
import static jdk.incubator.vector.VectorOperators.GE;
import static jdk.incubator.vector.VectorOperators.GT;
import static jdk.incubator.vector.VectorOperators.I2S;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.NE;
import static jdk.incubator.vector.VectorOperators.S2I;
import static jdk.incubator.vector.VectorOperators.UMAX;
import static jdk.incubator.vector.VectorOperators.UMIN;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.shared.collective.ElementType;
import dev.hotbay.shared.collective.ReduceKernels;
import java.nio.ByteOrder;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/**
 * The kernels on the Vector API. Each does the whole vectors, and leaves the tail to its scalar twin.
 *
 * <p>A vector stays in a register only if the compiler inlines every call on it and sees a constant operator. So each
 * reduction has a branch that ends in its own store, and the methods stay small.
 */
final class VectorKernels extends ReduceKernels {
    private static final ByteOrder ORDER = ByteOrder.nativeOrder();
    private static final VectorShape SHAPE =
            VectorShape.forBitSize(Math.max(128, VectorShape.preferredShape().vectorBitSize()));
    private static final VectorSpecies<Byte> BYTES = SHAPE.withLanes(byte.class);
    private static final VectorSpecies<Short> SHORTS = SHAPE.withLanes(short.class);
    private static final VectorSpecies<Integer> INTS = SHAPE.withLanes(int.class);
    private static final VectorSpecies<Long> LONGS = SHAPE.withLanes(long.class);
    private static final VectorSpecies<Float> FLOATS = SHAPE.withLanes(float.class);
    private static final VectorSpecies<Double> DOUBLES = SHAPE.withLanes(double.class);
    private static final int WIDTH = FLOATS.vectorByteSize();
    private static final VectorSpecies<Short> HALVES =
            VectorSpecies.of(short.class, VectorShape.forBitSize(SHAPE.vectorBitSize() / 2));

    private static final int FLOAT_NAN = 0x7FC0_0000;
    private static final int FLOAT_INFINITY = 0x7F80_0000;
    private static final int HALF_NAN = 0x7E00;
    private static final int HALF_INFINITY = 0x7C00;
    /** How many more bits of fraction a float32 has than a float16. */
    private static final int EXTRA_BITS = 13;
    /** The difference between the two exponent biases, in a float32's exponent field. */
    private static final int REBIAS = (127 - 15) << 23;

    @Override
    public void combine(ElementType element, ReduceOp op, long left, long right, long target, int count) {
        int whole = count * element.bytes() & -WIDTH;
        if (whole > 0) {
            switch (element) {
                case FLOAT32 -> floats(op, left, right, target, whole);
                case FLOAT64 -> doubles(op, left, right, target, whole);
                case INT8, UINT8 -> bytes(op, element.isUnsigned(), left, right, target, whole);
                case INT16, UINT16 -> shorts(op, element.isUnsigned(), left, right, target, whole);
                case INT32, UINT32 -> ints(op, element.isUnsigned(), left, right, target, whole);
                default -> longs(op, element.isUnsigned(), left, right, target, whole);
            }
        }
        int rest = count - (whole >> Integer.numberOfTrailingZeros(element.bytes()));
        super.combine(element, op, left + whole, right + whole, target + whole, rest);
    }

    @Override
    public void divide(ElementType element, long source, int divisor, long target, int count) {
        int whole = count * element.bytes() & -WIDTH;
        for (int at = 0; at < whole; at += WIDTH) {
            if (element == ElementType.FLOAT32) {
                store(loadFloats(source + at).div(divisor), target + at);
            } else {
                store(loadDoubles(source + at).div(divisor), target + at);
            }
        }
        super.divide(element, source + whole, divisor, target + whole, count - whole / element.bytes());
    }

    @Override
    public void widen(ElementType element, long source, long target, int count) {
        int whole = FLOATS.loopBound(count);
        if (element == ElementType.FLOAT16) {
            widenFloat16(source, target, whole);
        } else {
            widenBfloat16(source, target, whole);
        }
        super.widen(element, source + 2L * whole, target + 4L * whole, count - whole);
    }

    @Override
    public void narrow(ElementType element, long source, long target, int count) {
        int whole = FLOATS.loopBound(count);
        if (element == ElementType.FLOAT16) {
            narrowFloat16(source, target, whole);
        } else {
            narrowBfloat16(source, target, whole);
        }
        super.narrow(element, source + 4L * whole, target + 2L * whole, count - whole);
    }

    private static void floats(ReduceOp op, long left, long right, long target, int bytes) {
        for (int at = 0; at < bytes; at += WIDTH) {
            FloatVector a = loadFloats(left + at);
            FloatVector b = loadFloats(right + at);
            switch (op) {
                case SUM, AVG -> store(a.add(b), target + at);
                case PRODUCT -> store(a.mul(b), target + at);
                case MIN -> store(a.min(b), target + at);
                case MAX -> store(a.max(b), target + at);
            }
        }
    }

    private static void doubles(ReduceOp op, long left, long right, long target, int bytes) {
        for (int at = 0; at < bytes; at += WIDTH) {
            DoubleVector a = loadDoubles(left + at);
            DoubleVector b = loadDoubles(right + at);
            switch (op) {
                case SUM, AVG -> store(a.add(b), target + at);
                case PRODUCT -> store(a.mul(b), target + at);
                case MIN -> store(a.min(b), target + at);
                case MAX -> store(a.max(b), target + at);
            }
        }
    }

    private static void bytes(ReduceOp op, boolean unsigned, long left, long right, long target, int bytes) {
        for (int at = 0; at < bytes; at += WIDTH) {
            ByteVector a = ByteVector.fromMemorySegment(BYTES, ALL, left + at, ORDER);
            ByteVector b = ByteVector.fromMemorySegment(BYTES, ALL, right + at, ORDER);
            switch (op) {
                case SUM, AVG -> a.add(b).intoMemorySegment(ALL, target + at, ORDER);
                case PRODUCT -> a.mul(b).intoMemorySegment(ALL, target + at, ORDER);
                case MIN -> (unsigned ? a.lanewise(UMIN, b) : a.min(b)).intoMemorySegment(ALL, target + at, ORDER);
                case MAX -> (unsigned ? a.lanewise(UMAX, b) : a.max(b)).intoMemorySegment(ALL, target + at, ORDER);
            }
        }
    }

    private static void shorts(ReduceOp op, boolean unsigned, long left, long right, long target, int bytes) {
        for (int at = 0; at < bytes; at += WIDTH) {
            ShortVector a = ShortVector.fromMemorySegment(SHORTS, ALL, left + at, ORDER);
            ShortVector b = ShortVector.fromMemorySegment(SHORTS, ALL, right + at, ORDER);
            switch (op) {
                case SUM, AVG -> a.add(b).intoMemorySegment(ALL, target + at, ORDER);
                case PRODUCT -> a.mul(b).intoMemorySegment(ALL, target + at, ORDER);
                case MIN -> (unsigned ? a.lanewise(UMIN, b) : a.min(b)).intoMemorySegment(ALL, target + at, ORDER);
                case MAX -> (unsigned ? a.lanewise(UMAX, b) : a.max(b)).intoMemorySegment(ALL, target + at, ORDER);
            }
        }
    }

    private static void ints(ReduceOp op, boolean unsigned, long left, long right, long target, int bytes) {
        for (int at = 0; at < bytes; at += WIDTH) {
            IntVector a = IntVector.fromMemorySegment(INTS, ALL, left + at, ORDER);
            IntVector b = IntVector.fromMemorySegment(INTS, ALL, right + at, ORDER);
            switch (op) {
                case SUM, AVG -> a.add(b).intoMemorySegment(ALL, target + at, ORDER);
                case PRODUCT -> a.mul(b).intoMemorySegment(ALL, target + at, ORDER);
                case MIN -> (unsigned ? a.lanewise(UMIN, b) : a.min(b)).intoMemorySegment(ALL, target + at, ORDER);
                case MAX -> (unsigned ? a.lanewise(UMAX, b) : a.max(b)).intoMemorySegment(ALL, target + at, ORDER);
            }
        }
    }

    private static void longs(ReduceOp op, boolean unsigned, long left, long right, long target, int bytes) {
        for (int at = 0; at < bytes; at += WIDTH) {
            LongVector a = LongVector.fromMemorySegment(LONGS, ALL, left + at, ORDER);
            LongVector b = LongVector.fromMemorySegment(LONGS, ALL, right + at, ORDER);
            switch (op) {
                case SUM, AVG -> a.add(b).intoMemorySegment(ALL, target + at, ORDER);
                case PRODUCT -> a.mul(b).intoMemorySegment(ALL, target + at, ORDER);
                case MIN -> (unsigned ? a.lanewise(UMIN, b) : a.min(b)).intoMemorySegment(ALL, target + at, ORDER);
                case MAX -> (unsigned ? a.lanewise(UMAX, b) : a.max(b)).intoMemorySegment(ALL, target + at, ORDER);
            }
        }
    }

    private static void widenBfloat16(long source, long target, int count) {
        for (int i = 0; i < count; i += FLOATS.length()) {
            store(loadHalves(source + 2L * i).lanewise(LSHL, 16).reinterpretAsFloats(), target + 4L * i);
        }
    }

    private static void narrowBfloat16(long source, long target, int count) {
        for (int i = 0; i < count; i += FLOATS.length()) {
            IntVector bits = IntVector.fromMemorySegment(INTS, ALL, source + 4L * i, ORDER);
            IntVector rounded = bits.add(0x7FFF).add(bits.lanewise(LSHR, 16).and(1));
            storeHalves(rounded.lanewise(LSHR, 16), target + 2L * i);
        }
    }

    private static void widenFloat16(long source, long target, int count) {
        for (int i = 0; i < count; i += FLOATS.length()) {
            IntVector half = loadHalves(source + 2L * i);
            IntVector magnitude = half.and(0x7FFF);
            IntVector normal = magnitude.lanewise(LSHL, EXTRA_BITS).add(REBIAS);
            // A subnormal is read as if it had the least normal exponent, and the leading 1 is then taken off.
            IntVector subnormal =
                    normal.add(1 << 23).reinterpretAsFloats().sub(0x1p-14f).reinterpretAsInts();
            normal.blend(subnormal, magnitude.lt(0x400))
                    .blend(FLOAT_INFINITY, magnitude.eq(HALF_INFINITY))
                    .or(half.and(Integer.MIN_VALUE))
                    .blend(FLOAT_NAN, magnitude.compare(GT, HALF_INFINITY))
                    .intoMemorySegment(ALL, target + 4L * i, ORDER);
        }
    }

    private static void narrowFloat16(long source, long target, int count) {
        for (int i = 0; i < count; i += FLOATS.length()) {
            IntVector bits = IntVector.fromMemorySegment(INTS, ALL, source + 4L * i, ORDER);
            IntVector magnitude = bits.and(Integer.MAX_VALUE);
            IntVector normal = magnitude
                    .add(0xFFF - REBIAS)
                    .add(magnitude.lanewise(LSHR, EXTRA_BITS).and(1))
                    .lanewise(LSHR, EXTRA_BITS)
                    .min(HALF_INFINITY);
            // Beside 0.5 a float32 has steps of 2^-24, those of a subnormal, so the addition does the rounding.
            IntVector subnormal = magnitude
                    .reinterpretAsFloats()
                    .add(0.5f)
                    .reinterpretAsInts()
                    .and(0xFFFF);
            IntVector half = subnormal
                    .blend(normal, magnitude.compare(GE, REBIAS + (1 << 23)))
                    .blend(HALF_NAN, magnitude.compare(GT, FLOAT_INFINITY));
            storeHalves(half.or(bits.lanewise(LSHR, 16).and(0x8000)), target + 2L * i);
        }
    }

    private static FloatVector loadFloats(long address) {
        return FloatVector.fromMemorySegment(FLOATS, ALL, address, ORDER);
    }

    private static DoubleVector loadDoubles(long address) {
        return DoubleVector.fromMemorySegment(DOUBLES, ALL, address, ORDER);
    }

    /** Extends the sign. */
    private static IntVector loadHalves(long address) {
        return (IntVector)
                ShortVector.fromMemorySegment(HALVES, ALL, address, ORDER).convertShape(S2I, INTS, 0);
    }

    private static void storeHalves(IntVector halves, long address) {
        ((ShortVector) halves.convertShape(I2S, HALVES, 0)).intoMemorySegment(ALL, address, ORDER);
    }

    private static void store(FloatVector values, long address) {
        values.blend(Float.NaN, values.compare(NE, values)).intoMemorySegment(ALL, address, ORDER);
    }

    private static void store(DoubleVector values, long address) {
        values.blend(Double.NaN, values.compare(NE, values)).intoMemorySegment(ALL, address, ORDER);
    }
}
