package dev.hotbay.collective.shm.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.shared.collective.ElementType;
import dev.hotbay.shared.collective.ReduceKernels;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The vector kernels give the bits of their scalar twin. */
class VectorKernelsTest {
    private static final int[] LENGTHS = {0, 1, 3, 7, 8, 15, 16, 17, 63, 64, 65, 129, 1000};

    private final ReduceKernels vector = new VectorKernels();
    private final ReduceKernels scalar = new ReduceKernels();
    private final Arena arena = Arena.ofConfined();
    private final Random random = new Random(7);

    @AfterEach
    void free() {
        arena.close();
    }

    @ParameterizedTest
    @EnumSource(value = ElementType.class, names = "B?FLOAT16|BOOL", mode = EnumSource.Mode.MATCH_NONE)
    void combineAlikeOnAnyBitsAtAwkwardLengths(ElementType element) {
        for (int count : LENGTHS) {
            long left = noise(count * element.bytes());
            long right = noise(count * element.bytes());
            for (ReduceOp op : ReduceOp.values()) {
                assertAlike(
                        count * element.bytes(), (kernels, to) -> kernels.combine(element, op, left, right, to, count));
            }
            if (element.isFloat()) {
                assertAlike(count * element.bytes(), (kernels, to) -> kernels.divide(element, left, 3, to, count));
            }
        }
    }

    @Test
    void treatZerosInfinitiesAndNotANumberAlike() {
        float[] special = {0f, -0f, 1f, Float.MIN_VALUE, Float.MAX_VALUE, 1 / 0f, -1 / 0f, Float.intBitsToFloat(-5)};
        MemorySegment left = arena.allocate(ValueLayout.JAVA_FLOAT, 64);
        MemorySegment right = arena.allocate(ValueLayout.JAVA_FLOAT, 64);
        for (int i = 0; i < 64; i++) {
            left.setAtIndex(ValueLayout.JAVA_FLOAT, i, special[i / 8]);
            right.setAtIndex(ValueLayout.JAVA_FLOAT, i, special[i % 8]);
        }
        for (ReduceOp op : ReduceOp.values()) {
            assertAlike(
                    256,
                    (kernels, to) -> kernels.combine(ElementType.FLOAT32, op, left.address(), right.address(), to, 64));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"FLOAT16", "BFLOAT16"})
    void widenEveryHalfAndRoundEveryTieAlike(ElementType element) {
        int count = 1 << 16;
        MemorySegment halves = arena.allocate(ValueLayout.JAVA_SHORT, count);
        IntStream.range(0, count).forEach(i -> halves.setAtIndex(ValueLayout.JAVA_SHORT, i, (short) i));
        assertAlike(4 * (count - 1), (kernels, to) -> kernels.widen(element, halves.address(), to, count - 1));

        MemorySegment wide = arena.allocate(ValueLayout.JAVA_FLOAT, count);
        scalar.widen(element, halves.address(), wide.address(), count);
        float[] exact = wide.toArray(ValueLayout.JAVA_FLOAT);
        MemorySegment floats = arena.allocate(ValueLayout.JAVA_FLOAT, 4L * count);
        for (int i = 0; i < count; i++) {
            float tie = exact[i] / 2 + exact[(i + 1) % count] / 2;
            float[] around = {tie, Math.nextUp(tie), Math.nextDown(tie), Float.intBitsToFloat(random.nextInt())};
            for (int j = 0; j < around.length; j++) {
                floats.setAtIndex(ValueLayout.JAVA_INT, 4L * i + j, Float.floatToIntBits(around[j]));
            }
        }
        assertAlike(8 * count - 2, (kernels, to) -> kernels.narrow(element, floats.address(), to, 4 * count - 1));
    }

    /** At an odd address, since a DLPack peer's tensor need not be aligned. */
    private long noise(int bytes) {
        byte[] data = new byte[bytes + 1];
        random.nextBytes(data);
        return arena.allocateFrom(ValueLayout.JAVA_BYTE, data).address() + 1;
    }

    /** Also compares the bytes after the result, which neither may touch. */
    private void assertAlike(int bytes, BiConsumer<ReduceKernels, Long> kernel) {
        MemorySegment expected = arena.allocate(bytes + 64).fill((byte) 0x55);
        MemorySegment actual = arena.allocate(bytes + 64).fill((byte) 0x55);
        kernel.accept(scalar, expected.address());
        kernel.accept(vector, actual.address());
        assertThat(actual.mismatch(expected)).as("the first byte that differs").isEqualTo(-1);
    }
}
