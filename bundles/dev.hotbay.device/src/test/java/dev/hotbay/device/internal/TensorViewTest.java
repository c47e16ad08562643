package dev.hotbay.device.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.TestDevice.Sort;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import java.lang.foreign.MemorySegment;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TensorViewTest {
    @ParameterizedTest
    @EnumSource(names = {"HOST", "GPU"})
    void viewsShareTheBytesAndOutliveTheirTensor(Sort sort) {
        try (TestDevice test = new TestDevice(sort)) {
            Tensor flat = test.device.allocate(DataType.INT32, 24);
            flat.write(IntStream.range(0, 24).toArray());
            try (Tensor cube = flat.reshape(2, -1, 4);
                    Tensor turned = cube.permute(2, 0, 1);
                    Tensor plane = turned.select(0, 1);
                    Tensor row = plane.select(0, 1);
                    Tensor scalar = row.select(0, 2)) {
                flat.close();
                assertThat(turned.shape()).containsExactly(4, 2, 3);
                assertThat(plane.toIntArray()).containsExactly(1, 5, 9, 13, 17, 21);
                assertThat(scalar.shape()).isEmpty();
                scalar.write(new int[] {-1});
                assertThat(cube.toIntArray()[21]).isEqualTo(-1);
            }
        }
    }

    @Test
    void whatIsNoViewIsRefused() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                Tensor matrix = test.device.allocate(DataType.INT32, 2, 3);
                Tensor fixed = matrix.asReadOnly();
                Tensor transposed = fixed.permute(1, 0);
                Tensor empty = matrix.slice(0, 0, 0);
                Tensor nibbles = test.device.allocate(DataType.FLOAT4_E2M1FN, 2, 3)) {
            assertThat(transposed.isReadOnly()).isTrue();
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> transposed.reshape(6))
                    .withMessageContaining("Copy it");
            for (long[] shape : new long[][] {{5}, {-1, 4}, {-1, -1}, {-2, -3}, {Long.MAX_VALUE, 4}}) {
                assertThatIllegalArgumentException().isThrownBy(() -> matrix.reshape(shape));
            }
            assertThatIllegalArgumentException().isThrownBy(() -> empty.reshape(0, -1));
            for (int[] axes : new int[][] {{0}, {0, 0}, {0, 2}, {-1, 0}, {0, 1, 2}}) {
                assertThatIllegalArgumentException().isThrownBy(() -> matrix.permute(axes));
            }
            assertThatIndexOutOfBoundsException().isThrownBy(() -> matrix.select(2, 0));
            assertThatIndexOutOfBoundsException().isThrownBy(() -> matrix.select(1, 3));
            assertThatIllegalArgumentException().isThrownBy(() -> nibbles.select(0, 1));
        }
    }

    @Test
    void reshapeGivesAViewExactlyWhereStridesCan() {
        var random = new Random(3);
        int views = 0;
        try (TestDevice test = new TestDevice(Sort.HOST);
                Buffer indexes = test.device.upload(
                        MemorySegment.ofArray(IntStream.range(0, 4096).toArray()))) {
            for (int round = 0; round < 2000; round++) {
                long[] shape = factors(random, 24);
                long[] strides = Layout.dense(DataType.INT32, shape).strides();
                for (int axis = 0; axis < shape.length; axis++) {
                    strides[axis] *= new int[] {1, 1, 1, 2, 2, -1, 0}[random.nextInt(7)];
                }
                long[] wanted = factors(random, 24);
                try (Tensor tensor = indexes.tensor(8192, Layout.strided(DataType.INT32, shape, strides))) {
                    int[] elements = tensor.toIntArray();
                    if (stridesExist(elements, wanted)) {
                        views++;
                        try (Tensor view = tensor.reshape(wanted)) {
                            assertThat(view.shape()).isEqualTo(wanted);
                            assertThat(view.toIntArray()).isEqualTo(elements);
                        }
                    } else {
                        assertThatIllegalArgumentException().isThrownBy(() -> tensor.reshape(wanted));
                    }
                }
            }
        }
        assertThat(views).isBetween(200, 1800);
    }

    /** Whether every step along an axis moves as far in memory as its first. */
    private static boolean stridesExist(int[] places, long[] shape) {
        Layout dense = Layout.dense(DataType.INT32, shape);
        for (int axis = 0; axis < shape.length; axis++) {
            int step = (int) dense.stride(axis);
            for (int at = 0; at < places.length; at++) {
                if (at / step % shape[axis] > 0 && places[at] - places[at - step] != places[step] - places[0]) {
                    return false;
                }
            }
        }
        return true;
    }

    private static long[] factors(Random random, int product) {
        long[] shape = new long[1 + random.nextInt(4)];
        int left = product;
        for (int axis = 1; axis < shape.length; axis++) {
            int size = 1 + random.nextInt(4);
            shape[axis] = left % size == 0 ? size : 1;
            left /= (int) shape[axis];
        }
        shape[0] = left;
        return shape;
    }
}
