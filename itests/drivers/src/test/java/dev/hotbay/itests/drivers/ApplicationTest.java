package dev.hotbay.itests.drivers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.CopyRange;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.rig.Rig;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The core makes use of what each driver offers, and keeps to its traits. */
class ApplicationTest extends OnEmulators {
    private static final int BYTES = 4096;

    @ParameterizedTest
    @EnumSource
    void aStridedTensorIsCopiedInOneCall(Vendor vendor) {
        byte[] data = new byte[BYTES];
        new Random(1).nextBytes(data);
        try (Rig rig = Rig.of(vendor.driver());
                DeviceStream stream = rig.device().newStream();
                Tensor matrix = rig.device().allocate(DataType.UINT8, 64, 64);
                Tensor columns = matrix.slice(1, 8, 24);
                Tensor dense = rig.device().allocate(DataType.UINT8, 64, 16)) {
            matrix.write(data);
            stream.copy(columns, dense).await(PATIENCE);
            assertThat(vendor.emulator.calls(vendor.pick("cuMemcpy2DAsync", "hipMemcpy2DAsync", "aclrtMemcpy2dAsync")))
                    .isEqualTo(1);
            byte[] expected = new byte[64 * 16];
            for (int row = 0; row < 64; row++) {
                System.arraycopy(data, row * 64 + 8, expected, row * 16, 16);
            }
            assertThat(dense.toByteArray()).isEqualTo(expected);
            stream.fill(columns, (byte) 7).await(PATIENCE);
            assertThat(columns.toByteArray()).containsOnly(7);
            assertThat(matrix.toByteArray()).startsWith(Arrays.copyOf(data, 8));
        }
    }

    @ParameterizedTest
    @EnumSource
    void rangesAreOneBatchWhereThereIsOneAndAreCapturedOneByOne(Vendor vendor) {
        List<CopyRange> ranges = IntStream.range(0, 32)
                .mapToObj(i -> new CopyRange(i * 100L, i * 128L, 1 + i))
                .toList();
        String batch = vendor.pick("cuMemcpyBatchAsync", "hipMemcpyBatchAsync", "aclrtMemcpyBatchAsync");
        try (Rig rig = Rig.of(vendor.driver());
                DeviceStream stream = rig.device().newStream();
                Buffer source = rig.device().allocate(BYTES);
                Buffer target = rig.device().allocateZeroed(BYTES)) {
            source.fill((byte) 1);
            stream.copy(source, target, ranges).await(PATIENCE);
            assertThat(target.toByteArray()).isEqualTo(inRanges(ranges, 1));
            try (Capture capture = stream.beginCapture()) {
                stream.copy(source, target, ranges);
                try (Graph graph = capture.end()) {
                    source.fill((byte) 2);
                    graph.replay(stream).await(PATIENCE);
                }
            }
            assertThat(target.toByteArray()).isEqualTo(inRanges(ranges, 2));
            assertThat(vendor.emulator.calls(batch)).isEqualTo(vendor == Vendor.ASCEND ? 0 : 1);
        }
    }

    @Test
    void aCudaStreamWaitsOnTheDeviceForAnotherGpu() {
        try (Rig rig = Rig.of(Vendor.CUDA.driver());
                DeviceStream first = rig.device("cuda:0").newStream();
                DeviceStream second = rig.device("cuda:1").newStream();
                Buffer source = rig.device("cuda:0").allocateZeroed(BYTES);
                Buffer target = rig.device("cuda:1").allocate(BYTES)) {
            Emulator.CUDA.stall(first.handle());
            second.waitFor(first.fill(source, (byte) 3));
            Completion copied = second.copy(source, target);
            assertThat(Emulator.CUDA.calls("cuStreamWaitEvent")).isEqualTo(1);
            Emulator.CUDA.releaseAll();
            copied.await(PATIENCE);
            assertThat(target.toByteArray()).containsOnly(3);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aReadOnlyMappingIsRegistered(Vendor vendor, @TempDir Path folder) throws IOException {
        Path file = Files.write(folder.resolve("weights"), filled(BYTES, 7));
        try (Arena arena = Arena.ofShared();
                FileChannel channel = FileChannel.open(file);
                Rig rig = Rig.of(vendor.driver());
                Buffer mapped = rig.device()
                        .wrapUnchecked(
                                channel.map(FileChannel.MapMode.READ_ONLY, 0, BYTES, arena)
                                        .address(),
                                BYTES,
                                MemoryKind.HOST,
                                () -> {});
                Buffer readOnly = mapped.asReadOnly();
                Buffer pinned = rig.pinned(rig.device()).register(readOnly);
                Buffer target = rig.device().allocate(BYTES)) {
            pinned.copyTo(target);
            assertThat(target.toByteArray()).containsOnly(7);
        }
    }

    @Test
    void anExpandablePoolInAContainerSaysWhyItUsesFixedSegments() {
        Emulator.CUDA.profile("container");
        try (CapturedLog log = new CapturedLog();
                Rig rig = Rig.of(Vendor.CUDA.driver());
                Buffer pinned = rig.pinned(rig.device(), Map.of("pin_memory_expandable_segments", "true"))
                        .acquire(BYTES)) {
            assertThat(pinned.isPinned()).isTrue();
            assertThat(log.text()).contains("SYS_NICE");
        }
    }

    @Test
    void ascendBlocksKeepTheirPadding() {
        List<Buffer> buffers = new ArrayList<>();
        try (Rig rig = Rig.of(Vendor.ASCEND.driver())) {
            for (long bytes : new long[] {512, 512, 481, 1 << 20, 1 << 20, 2 << 20, 20 << 20, 32 << 20}) {
                buffers.add(rig.device().allocate(bytes));
            }
            buffers.sort(Comparator.comparingLong(Buffer::address));
            for (int i = 1; i < buffers.size(); i++) {
                Buffer before = buffers.get(i - 1);
                assertThat(buffers.get(i).address()).isGreaterThanOrEqualTo(before.address() + before.byteSize() + 32);
            }
            buffers.forEach(Buffer::close);
        }
    }

    @Test
    void a310pQueuesMoreWorkThanItHasEvents() {
        Emulator.ASCEND.profile("ascend-310p");
        try (Rig rig = Rig.of(Vendor.ASCEND.driver());
                DeviceStream stream = rig.device().newStream();
                Buffer buffer = rig.device().allocate(64)) {
            Emulator.ASCEND.stall(stream.handle());
            try {
                for (int i = 1; i <= 1500; i++) {
                    stream.fill(buffer, (byte) i);
                }
            } finally {
                Emulator.ASCEND.releaseAll();
            }
            stream.synchronize();
            assertThat(buffer.toByteArray()).containsOnly((byte) 1500);
        }
    }

    @Test
    void aWrappedStreamOnA310pSaysWhenItRunsOutOfEvents() {
        Emulator.ASCEND.profile("ascend-310p");
        try (OpenDevice theirs = new OpenDevice(Vendor.ASCEND, Vendor.ASCEND.started(), 0);
                Rig rig = Rig.of(Vendor.ASCEND.driver());
                DeviceStream wrapped = rig.device().wrapStreamUnchecked(theirs.stream);
                Buffer buffer = rig.device().allocate(64)) {
            Emulator.ASCEND.stall(theirs.stream);
            assertThatThrownBy(() -> IntStream.range(0, 1024).forEach(_ -> wrapped.fill(buffer, (byte) 1)))
                    .hasMessageContaining("a 310P has 1,023");
            Emulator.ASCEND.releaseAll();
            assertThat(rig.device().state()).isEqualTo(DeviceState.READY);
        }
    }

    @Test
    void a310pHasSoftwareGraphs() {
        Emulator.ASCEND.profile("ascend-310p");
        try (Rig rig = Rig.of(Vendor.ASCEND.driver());
                DeviceStream stream = rig.device().newStream();
                Buffer buffer = rig.device().allocateZeroed(64);
                Capture capture = stream.beginCapture()) {
            stream.fill(buffer, (byte) 3);
            try (Graph graph = capture.end()) {
                assertThat(buffer.toByteArray()).containsOnly(0);
                graph.replay(stream).await(PATIENCE);
                assertThat(buffer.toByteArray()).containsOnly(3);
            }
        }
    }

    @Test
    void hipsUnknownHandleLosesNoDevice() {
        try (Rig rig = Rig.of(Vendor.ROCM.driver());
                DeviceStream stream = rig.device().newStream();
                Buffer buffer = rig.device().allocate(64)) {
            Emulator.ROCM.fail("hipMemsetAsync", 709);
            assertThatThrownBy(() -> stream.fill(buffer, (byte) 1).await(PATIENCE))
                    .isExactlyInstanceOf(HotbayException.class);
            assertThat(rig.device().state()).isEqualTo(DeviceState.READY);
        }
    }

    @ParameterizedTest
    @EnumSource
    void pollsThatFailOnASoundContextFailTheWorkAndLoseNoDevice(Vendor vendor) {
        try (Rig rig = Rig.of(vendor.driver());
                DeviceStream stream = rig.device().newStream();
                Buffer buffer = rig.device().allocate(64)) {
            String query = vendor.pick("cuEventQuery", "hipEventQuery", "aclrtQueryEventStatus");
            vendor.emulator.failAlways(query, 0);
            assertThatThrownBy(() -> stream.fill(buffer, (byte) 1).await(PATIENCE))
                    .isExactlyInstanceOf(HotbayException.class)
                    .hasMessageContaining(query);
            assertThat(rig.device().state()).isEqualTo(DeviceState.READY);
            vendor.emulator.clearFailures();
        }
    }

    private static byte[] inRanges(List<CopyRange> ranges, int value) {
        byte[] bytes = new byte[BYTES];
        for (CopyRange range : ranges) {
            Arrays.fill(bytes, (int) range.targetOffset(), (int) (range.targetOffset() + range.bytes()), (byte) value);
        }
        return bytes;
    }
}
