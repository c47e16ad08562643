package dev.hotbay.device.internal.convert;

import static dev.hotbay.dlpack.DataType.BFLOAT16;
import static dev.hotbay.dlpack.DataType.FLOAT16;
import static dev.hotbay.dlpack.DataType.FLOAT32;
import static dev.hotbay.dlpack.DataType.FLOAT64;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.dlpack.DataType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The vector loops against their scalar twins. The safetensors bundle's tests compare the results with PyTorch's. */
class CastsTest {
    private static final List<DataType> WIDE = List.of(FLOAT16, BFLOAT16, FLOAT32, FLOAT64);
    private static final int HALVES = 1 << 16;

    @Test
    void theTwinsAgreeAtAwkwardLengthsAndAddresses() {
        var random = new Random(1);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment noise =
                    arena.allocateFrom(JAVA_LONG, random.longs(2100).toArray());
            for (DataType from : WIDE) {
                for (DataType to : WIDE) {
                    for (int count : new int[] {0, 1, 3, 7, 8, 9, 17, 33, 2047, 2049}) {
                        if (!from.equals(to)) {
                            assertTwinsAgree(from, to, noise.asSlice(random.nextInt(64)), count);
                        }
                    }
                }
            }
        }
    }

    @Test
    void theTwinsAgreeOnEveryValueOfSixteenBits() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment all = arena.allocate(JAVA_SHORT, HALVES);
            for (int bits = 0; bits < HALVES; bits++) {
                all.setAtIndex(JAVA_SHORT, bits, (short) bits);
            }
            assertTwinsAgree(FLOAT16, FLOAT32, all, HALVES);
            assertTwinsAgree(BFLOAT16, FLOAT32, all, HALVES);
        }
    }

    @Test
    void theTwinsRoundEveryFloatAlike() {
        boolean full = System.getenv("HOTBAY_TEST_FULL") != null;
        int[] ties = {0, 1, 0xFFF, 0x1000, 0x1001, 0x3000, 0x7FFF, 0x8000, 0x8001, 0xFFFF};
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment floats = arena.allocate(JAVA_INT, HALVES);
            for (int round = 0; round < (full ? HALVES : ties.length); round++) {
                for (int high = 0; high < HALVES; high++) {
                    floats.setAtIndex(JAVA_INT, high, (high << 16) | (full ? round : ties[round]));
                }
                assertTwinsAgree(FLOAT32, FLOAT16, floats, HALVES);
                assertTwinsAgree(FLOAT32, BFLOAT16, floats, HALVES);
            }
        }
    }

    /** PyTorch lacks these three, so their ends are spelled out from the formats' definitions. */
    @Test
    void theRarerFormatsHaveTheirRanges() {
        assertThat(values(DataType.FLOAT8_E3M4, 0x01, 0x10, 0x30, 0x6F, 0xF0, 0x71))
                .containsExactly(0x1p-6f, 0.25f, 1f, 15.5f, Float.NEGATIVE_INFINITY, Float.NaN);
        assertThat(values(DataType.FLOAT8_E4M3, 0x01, 0x08, 0x38, 0x77, 0x78, 0x79, 0x80))
                .containsExactly(0x1p-9f, 0x1p-6f, 1f, 240f, Float.POSITIVE_INFINITY, Float.NaN, -0f);
        assertThat(values(DataType.FLOAT8_E4M3B11FNUZ, 0x01, 0x08, 0x58, 0x7F, 0xFF, 0x80))
                .containsExactly(0x1p-13f, 0x1p-10f, 1f, 30f, -30f, Float.NaN);
    }

    private static Float[] values(DataType type, int... codes) {
        return Arrays.stream(codes)
                .mapToObj(code -> Float.intBitsToFloat(Float8.valuesOf(type)[code]))
                .toArray(Float[]::new);
    }

    private static void assertTwinsAgree(DataType from, DataType to, MemorySegment source, int count) {
        try (Arena arena = Arena.ofConfined()) {
            long bytes = to.byteSize(count);
            MemorySegment scalar = arena.allocate(bytes + 65);
            MemorySegment vector = arena.allocate(bytes + 65);
            new Converter(new ScalarCasts(), from, to)
                    .convert(source.address(), scalar.address() + 1, count, Runnable::run);
            new Converter(new VectorCasts(), from, to)
                    .convert(source.address(), vector.address() + 1, count, Runnable::run);
            assertThat(vector.mismatch(scalar))
                    .as("%d of %s to %s", count, from, to)
                    .isNegative();
            assertThat(vector.asSlice(bytes + 1).mismatch(arena.allocate(64)))
                    .as("written past the end")
                    .isNegative();
        }
    }
}
