package dev.hotbay.device.internal;

import static dev.hotbay.device.internal.TestDevice.PATIENCE;
import static dev.hotbay.device.internal.TestDevice.bytes;
import static dev.hotbay.device.internal.TestDevice.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.CopyRange;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.TestDevice.Sort;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Copies and fills of any strides, by every route, against a model that moves one byte at a time. */
class StridedCopyTest {
    private static final int BYTES = 4096;
    private static final List<DataType> TYPES = List.of(DataType.UINT8, DataType.INT32, DataType.INT64);

    @Property(seed = "20261225", tries = 60, shrinking = ShrinkingMode.OFF)
    void everyRouteMovesTheBytesInRowMajorOrder(@ForAll Sort sort, @ForAll long seed) {
        Random random = new Random(seed);
        try (TestDevice test = new TestDevice(sort);
                Arena arena = Arena.ofShared();
                DeviceStream stream = test.device.newStream();
                Buffer first = test.device.allocateZeroed(BYTES);
                Buffer second = test.device.allocateZeroed(BYTES);
                Buffer pinned = test.pool.acquire(BYTES);
                Buffer pageable =
                        test.device.wrapUnchecked(arena.allocate(BYTES).address(), BYTES, MemoryKind.HOST, () -> {})) {
            List<Buffer> buffers = List.of(first, second, pinned, pageable);
            for (int step = 0; step < 40; step++) {
                Buffer from = buffers.get(random.nextInt(4));
                Buffer to = buffers.get(random.nextInt(4));
                randomize(from, random);
                randomize(to, random);
                check(stream, from, to, random);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"GPU", "GPU_WITHOUT_GRAPHS"})
    void viewsLargerThanAStagingChunkAreWrittenAndReadWhole(Sort sort) {
        int[] values = IntStream.range(0, 1500 * 1000).toArray();
        try (TestDevice test = new TestDevice(sort);
                Tensor matrix = test.device.allocate(DataType.INT32, 1500, 3000);
                Tensor columns = matrix.slice(1, 1000, 2000);
                Buffer bytes = matrix.asBuffer();
                Tensor reversed = bytes.tensor(
                        4L * values.length,
                        Layout.strided(DataType.INT32, new long[] {values.length}, new long[] {-1}));
                Tensor dense = test.device.allocate(DataType.INT32, values.length)) {
            columns.write(values);
            assertThat(Arrays.mismatch(columns.toIntArray(), values)).isEqualTo(-1);
            reversed.write(values);
            reversed.copyTo(dense);
            assertThat(Arrays.mismatch(dense.toIntArray(), values)).isEqualTo(-1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void rangesAreOnePieceOfWorkAlsoInACapture(Sort sort) {
        List<CopyRange> swap =
                List.of(new CopyRange(4, 0, 2), new CopyRange(0, 4, 1), new CopyRange(1, 5, 1), new CopyRange(3, 3, 0));
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                Buffer source = test.device.upload(MemorySegment.ofArray(new byte[] {1, 2, 3, 4, 5, 6}));
                Buffer target = test.device.allocateZeroed(6)) {
            stream.copy(source, target, swap).await();
            assertThat(target.toByteArray()).containsExactly(5, 6, 0, 0, 1, 2);
            target.fill((byte) 9);
            try (Capture capture = stream.beginCapture()) {
                stream.copy(source, target, swap);
                try (Graph graph = capture.end()) {
                    graph.replay(stream).await();
                }
            }
            assertThat(target.toByteArray()).containsExactly(5, 6, 9, 9, 1, 2);
            if (sort == Sort.GPU) {
                assertThat(test.gpu().count("copyBatch")).isOne();
            }

            stream.copy(source, source, List.of(new CopyRange(0, 2, 2), new CopyRange(0, 4, 2)))
                    .await();
            assertThat(source.toByteArray()).containsExactly(1, 2, 1, 2, 1, 2);
            assertThatThrownBy(() -> stream.copy(source, source, swap)).hasMessageContaining("overlaps");
            assertThatThrownBy(
                            () -> stream.copy(source, target, List.of(new CopyRange(0, 0, 2), new CopyRange(2, 1, 1))))
                    .hasMessageContaining("overlap");
            assertThatThrownBy(() -> stream.copy(source, target, List.of(new CopyRange(5, 0, 2))))
                    .isInstanceOf(IndexOutOfBoundsException.class);
        }
    }

    @Test
    void anUploadPacksItsNextChunkWhileTheLastIsOnTheWireAndDownloadsPassIt() throws Exception {
        try (TestDevice test = new TestDevice(Sort.GPU);
                Buffer small = test.device.upload(MemorySegment.ofArray(bytes(8, 3)));
                Buffer large = test.device.allocate(16 << 20)) {
            long uploads = test.gpu().gpu.streams.keySet().iterator().next();
            test.gpu().pause(uploads, true);
            var upload = CompletableFuture.runAsync(() -> large.write(new byte[16 << 20]));
            eventually(() -> test.gpu().count("copy") == 1 + 2);
            assertThat(small.toByteArray()).isEqualTo(bytes(8, 3));
            assertThat(upload).isNotDone();
            test.gpu().pause(uploads, false);
            upload.get(30, TimeUnit.SECONDS);
        }
    }

    @Test
    void aliasedAndBroadcastViewsGiveTheRightDataOrARefusal() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                Buffer four = test.device.upload(MemorySegment.ofArray(new int[] {1, 2, 3, 4}));
                Tensor reversed = four.tensor(12, Layout.strided(DataType.INT32, new long[] {4}, new long[] {-1}));
                Tensor broadcast =
                        four.tensor(0, Layout.strided(DataType.INT32, new long[] {1L << 40}, new long[] {0}))) {
            reversed.write(four.segment());
            assertThat(four.toIntArray()).containsExactly(4, 3, 2, 1);
            reversed.read(four.segment());
            assertThat(four.toIntArray()).containsExactly(1, 2, 3, 4);
            assertThatThrownBy(() -> broadcast.copyTo(broadcast)).isInstanceOf(IllegalArgumentException.class);
            broadcast.fill((byte) 0);
            assertThat(four.toIntArray()).containsExactly(0, 2, 3, 4);

            Buffer stale = test.device.allocate(8192);
            stale.close();
            try (Buffer fresh = test.device.allocate(8192)) {
                assertThatThrownBy(() -> stale.copyTo(fresh)).isInstanceOf(IllegalStateException.class);
            }
        }
    }

    private static void check(DeviceStream stream, Buffer from, Buffer to, Random random) {
        int bytes = 8 * List.of(1, 6, 12, 24).get(random.nextInt(4));
        try (Tensor source = view(from, bytes, random);
                Tensor target = view(to, bytes, random)) {
            byte[] before = from.toByteArray();
            byte[] expected = to.toByteArray();
            int[] reads = offsets(source, from);
            int[] writes = offsets(target, to);
            byte[] gathered = new byte[bytes];
            for (int index = 0; index < bytes; index++) {
                gathered[index] = before[reads[index]];
            }
            assertThat(source.toByteArray()).as("%s", source).isEqualTo(gathered);

            int way = random.nextInt(5);
            if (way < 2 && source.isContiguous() && target.isContiguous() && from == to) {
                return;
            }
            switch (way) {
                case 0 -> source.copyTo(target);
                case 1 -> stream.copy(source, target).await(PATIENCE);
                case 2 -> target.write(gathered);
                case 3 -> target.fill((byte) 7);
                default -> stream.fill(target, (byte) 7).await(PATIENCE);
            }
            for (int index = 0; index < bytes; index++) {
                expected[writes[index]] = way < 3 ? gathered[index] : 7;
            }
            assertThat(to.toByteArray())
                    .as("way %d from %s to %s", way, source, target)
                    .isEqualTo(expected);
        }
    }

    /** Permuted, padded, reversed, broadcast or overlapping, by chance. */
    private static Tensor view(Buffer buffer, int bytes, Random random) {
        DataType type = TYPES.get(random.nextInt(TYPES.size()));
        long left = bytes / type.byteSize(1);
        long[] shape = new long[3];
        for (int axis = 0; axis < shape.length; axis++) {
            long size = axis == 2 ? left : 1 + random.nextInt(4);
            shape[axis] = left % size == 0 ? size : 1;
            left /= shape[axis];
        }
        List<Integer> order = new ArrayList<>(List.of(2, 1, 0));
        if (random.nextBoolean()) {
            Collections.shuffle(order, random);
        }
        long[] strides = new long[3];
        long stride = 1 + random.nextInt(5) / 4;
        for (int axis : order) {
            strides[axis] = switch (random.nextInt(12)) {
                case 0 -> 0;
                case 1 -> 1;
                case 2, 3 -> -stride;
                default -> stride;
            };
            stride = stride * shape[axis] + random.nextInt(3) / 2;
        }
        Layout layout = Layout.strided(type, shape, strides);
        return buffer.tensor(random.nextInt(64) - layout.lowestOffset(), layout);
    }

    private static int[] offsets(Tensor tensor, Buffer buffer) {
        Layout layout = tensor.layout();
        long size = layout.dataType().byteSize(1);
        int[] offsets = new int[(int) tensor.byteSize()];
        for (int index = 0; index < offsets.length; index++) {
            long offset = tensor.address() - buffer.address() + index % size;
            long rest = index / size;
            for (int axis = layout.rank() - 1; axis >= 0; axis--) {
                offset += rest % layout.size(axis) * layout.stride(axis) * size;
                rest /= layout.size(axis);
            }
            offsets[index] = (int) offset;
        }
        return offsets;
    }

    private static void randomize(Buffer buffer, Random random) {
        byte[] bytes = new byte[BYTES];
        random.nextBytes(bytes);
        buffer.write(bytes);
    }
}
