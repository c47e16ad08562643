package dev.hotbay.device.internal.convert;

import static dev.hotbay.ffm.NativeMemory.ALL;
import static jdk.incubator.vector.VectorOperators.D2F;
import static jdk.incubator.vector.VectorOperators.F2D;
import static jdk.incubator.vector.VectorOperators.GT;
import static jdk.incubator.vector.VectorOperators.I2S;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.S2I;

import java.nio.ByteOrder;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** The same loops on the Vector API, which has no 16-bit floats. What is left of a run goes to the scalar twin. */
final class VectorCasts extends ScalarCasts {
    private static final ByteOrder ORDER = ByteOrder.nativeOrder();
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Double> DOUBLES = INTS.withLanes(double.class);
    private static final VectorShape HALF_WIDTH = VectorShape.forBitSize(INTS.vectorBitSize() / 2);
    private static final VectorSpecies<Short> SHORTS = HALF_WIDTH.withLanes(short.class);
    private static final VectorSpecies<Float> FLOATS = HALF_WIDTH.withLanes(float.class);

    /** The difference of the two exponents' biases, in a float32's exponent field. */
    private static final int REBIAS = (127 - 15) << 23;

    /** The bits of 2^-14, the least normal float16, as a float32. */
    private static final int LEAST_NORMAL = REBIAS + (1 << 23);

    @Override
    void fromFloat16(long source, long target, int count) {
        int whole = INTS.loopBound(count);
        for (int i = 0; i < whole; i += INTS.length()) {
            IntVector half = loadShorts(source + 2L * i);
            IntVector magnitude = half.and(Short.MAX_VALUE);
            IntVector shifted = magnitude.lanewise(LSHL, EXTRA_BITS);
            // A subnormal's fraction is put behind the 1 of 2^-14, and that 1 is then subtracted, which is exact.
            IntVector subnormal =
                    shifted.or(LEAST_NORMAL).reinterpretAsFloats().sub(0x1p-14f).reinterpretAsInts();
            subnormal
                    .blend(shifted.add(REBIAS), magnitude.compare(GT, HALF_FRACTION))
                    .blend(FLOAT_INFINITY, magnitude.eq(HALF_INFINITY))
                    .blend(shifted.or(FLOAT_QUIET_NAN), magnitude.compare(GT, HALF_INFINITY))
                    .or(half.and(Integer.MIN_VALUE))
                    .intoMemorySegment(ALL, target + 4L * i, ORDER);
        }
        super.fromFloat16(source + 2L * whole, target + 4L * whole, count - whole);
    }

    @Override
    void fromBfloat16(long source, long target, int count) {
        int whole = INTS.loopBound(count);
        for (int i = 0; i < whole; i += INTS.length()) {
            loadShorts(source + 2L * i).lanewise(LSHL, 16).intoMemorySegment(ALL, target + 4L * i, ORDER);
        }
        super.fromBfloat16(source + 2L * whole, target + 4L * whole, count - whole);
    }

    @Override
    void fromFloat64(long source, long target, int count) {
        int whole = DOUBLES.loopBound(count);
        for (int i = 0; i < whole; i += DOUBLES.length()) {
            DoubleVector.fromMemorySegment(DOUBLES, ALL, source + 8L * i, ORDER)
                    .convertShape(D2F, FLOATS, 0)
                    .intoMemorySegment(ALL, target + 4L * i, ORDER);
        }
        super.fromFloat64(source + 8L * whole, target + 4L * whole, count - whole);
    }

    @Override
    void toFloat16(long source, long target, int count) {
        int whole = INTS.loopBound(count);
        for (int i = 0; i < whole; i += INTS.length()) {
            IntVector bits = IntVector.fromMemorySegment(INTS, ALL, source + 4L * i, ORDER);
            IntVector magnitude = bits.and(Integer.MAX_VALUE);
            IntVector cut = magnitude.lanewise(LSHR, EXTRA_BITS);
            IntVector normal = magnitude
                    .add(cut.and(1))
                    .add(0xFFF - REBIAS)
                    .lanewise(LSHR, EXTRA_BITS)
                    .min(HALF_INFINITY);
            // From 0.5 up, a float32 moves in a subnormal float16's steps, so adding 0.5 rounds to one.
            IntVector subnormal = magnitude
                    .reinterpretAsFloats()
                    .add(0.5f)
                    .reinterpretAsInts()
                    .and(Short.MAX_VALUE);
            IntVector half = normal.blend(subnormal, magnitude.lt(LEAST_NORMAL))
                    .blend(cut.and(HALF_FRACTION).or(HALF_QUIET_NAN), magnitude.compare(GT, FLOAT_INFINITY));
            storeShorts(half.or(bits.lanewise(LSHR, 16).and(0x8000)), target + 2L * i);
        }
        super.toFloat16(source + 4L * whole, target + 2L * whole, count - whole);
    }

    @Override
    void toBfloat16(long source, long target, int count) {
        int whole = INTS.loopBound(count);
        for (int i = 0; i < whole; i += INTS.length()) {
            IntVector bits = IntVector.fromMemorySegment(INTS, ALL, source + 4L * i, ORDER);
            IntVector half = bits.add(bits.lanewise(LSHR, 16).and(1))
                    .add(0x7FFF)
                    .lanewise(LSHR, 16)
                    .blend(BFLOAT_NAN, bits.and(Integer.MAX_VALUE).compare(GT, FLOAT_INFINITY));
            storeShorts(half, target + 2L * i);
        }
        super.toBfloat16(source + 4L * whole, target + 2L * whole, count - whole);
    }

    @Override
    void toFloat64(long source, long target, int count) {
        int whole = FLOATS.loopBound(count);
        for (int i = 0; i < whole; i += FLOATS.length()) {
            FloatVector.fromMemorySegment(FLOATS, ALL, source + 4L * i, ORDER)
                    .convertShape(F2D, DOUBLES, 0)
                    .intoMemorySegment(ALL, target + 8L * i, ORDER);
        }
        super.toFloat64(source + 4L * whole, target + 8L * whole, count - whole);
    }

    /** Each lane keeps its sign. */
    private static IntVector loadShorts(long address) {
        return (IntVector)
                ShortVector.fromMemorySegment(SHORTS, ALL, address, ORDER).convertShape(S2I, INTS, 0);
    }

    private static void storeShorts(IntVector values, long address) {
        values.convertShape(I2S, SHORTS, 0).intoMemorySegment(ALL, address, ORDER);
    }
}
