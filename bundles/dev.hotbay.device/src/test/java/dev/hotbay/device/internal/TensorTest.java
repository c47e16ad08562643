package dev.hotbay.device.internal;

import static dev.hotbay.device.internal.TestDevice.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.TestDevice.Sort;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.dlpack.TensorDescriptor;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TensorTest {
    private static final int[] SIX = {0, 1, 2, 3, 4, 5};

    @ParameterizedTest
    @EnumSource
    void stridesOfEverySortAreHonoured(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                Buffer six = test.device.upload(MemorySegment.ofArray(SIX));
                Tensor reversed = six.tensor(8, strided(new long[] {2, 3}, 3, -1));
                Tensor transposed = six.tensor(0, strided(new long[] {3, 2}, 1, 3));
                Tensor broadcast = six.tensor(20, strided(new long[] {4}, 0));
                Tensor stepped = six.tensor(0, strided(new long[] {3}, 2));
                Tensor columns = reversed.slice(1, 1, 3);
                Tensor dense = test.device.allocate(DataType.INT32, 3, 2)) {
            assertThat(reversed.toIntArray()).containsExactly(2, 1, 0, 5, 4, 3);
            assertThat(broadcast.toIntArray()).containsExactly(5, 5, 5, 5);
            assertThat(columns.toIntArray()).containsExactly(1, 0, 4, 3);
            transposed.copyTo(dense);
            assertThat(dense.toIntArray()).containsExactly(0, 3, 1, 4, 2, 5);

            stepped.write(new int[] {7, 8, 9});
            assertThat(six.toIntArray()).containsExactly(7, 1, 8, 3, 9, 5);
            stepped.fill((byte) 0);
            assertThat(six.toIntArray()).containsExactly(0, 1, 0, 3, 0, 5);
        }
    }

    @Test
    void aCopyLongerThanItsStagingChunkCrossesVendorsWhole() {
        int[] values = IntStream.range(0, 5_000_001).toArray();
        try (TestDevice one = new TestDevice(Sort.GPU);
                TestDevice other = new TestDevice(Sort.GPU);
                DeviceStream stream = one.device.newStream();
                Buffer source = one.device.upload(MemorySegment.ofArray(values));
                Buffer target = other.device.allocate(source.byteSize())) {
            assertThatThrownBy(() -> stream.copy(source, target)).hasMessageContaining("copyTo");
            source.copyTo(target);
            assertThat(target.toIntArray()).isEqualTo(values);
        }
    }

    @ParameterizedTest
    @EnumSource
    void misuseThrows(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocate(24);
                Buffer front = buffer.slice(0, 16);
                Buffer back = buffer.slice(8, 16);
                Buffer frozen = buffer.asReadOnly();
                Tensor ints = buffer.tensor(DataType.INT32, 6)) {
            assertThatThrownBy(() -> buffer.slice(1, Long.MAX_VALUE)).isInstanceOf(IndexOutOfBoundsException.class);
            assertThatThrownBy(() -> buffer.tensor(DataType.INT32, 7)).isInstanceOf(IndexOutOfBoundsException.class);
            assertThatThrownBy(() -> buffer.tensor(4, strided(new long[] {3}, -1)))
                    .isInstanceOf(IndexOutOfBoundsException.class);
            assertThatThrownBy(() -> stream.copy(front, back)).hasMessageContaining("overlap");
            assertThatThrownBy(() -> stream.copy(front, buffer)).hasMessageContaining("sizes must match");
            assertThatThrownBy(() -> stream.fill(frozen, (byte) 0)).hasMessageContaining("read-only");
            assertThatThrownBy(ints::toFloatArray).hasMessageContaining("float32");
            assertThatThrownBy(() -> test.device.allocate(-1)).isInstanceOf(IllegalArgumentException.class);
            assertThatThrownBy(() -> test.device.allocate(Long.MAX_VALUE)).hasMessageContaining("no machine");
            back.close();
            assertThatThrownBy(back::address).hasMessageContaining("is closed");
            assertThatThrownBy(() -> stream.enqueueForeign(List.of(front, back), _ -> {}))
                    .hasMessageContaining("is closed");
        }
    }

    @Test
    void packedTypesAreSlicedOnWholeBytesOnly() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                Buffer bytes = test.device.upload(MemorySegment.ofArray(new byte[] {1, 2, 3, 4, 5, 6}));
                Tensor nibbles = bytes.tensor(DataType.FLOAT4_E2M1FN, 3, 4);
                Tensor rows = nibbles.slice(0, 1, 3)) {
            assertThat(rows.toByteArray()).containsExactly(3, 4, 5, 6);
            assertThatThrownBy(() -> nibbles.slice(1, 1, 3)).isInstanceOf(IllegalArgumentException.class);
        }
    }

    @Test
    void aLastingSegmentDiesWithItsBufferAndKeepsItFromBeingReclaimed() {
        try (TestDevice test = new TestDevice(Sort.HOST)) {
            Buffer closed = test.device.allocateZeroed(8);
            MemorySegment dead = closed.segment();
            closed.close();
            assertThatThrownBy(() -> dead.get(ValueLayout.JAVA_LONG, 0)).isInstanceOf(IllegalStateException.class);

            MemorySegment kept = test.device.allocateZeroed(8).segment();
            test.device.allocate(100);
            eventually(() -> {
                System.gc();
                return test.scopes.own().usedBytes() == 8;
            });
            assertThat(kept.get(ValueLayout.JAVA_LONG, 0)).isZero();
            test.runtime.bundleStopped(1);
            assertThat(kept.scope().isAlive()).isFalse();
        }
    }

    @Test
    void aForeignDeleterRunsAtOnceOnlyForAnExplicitClose() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                Arena arena = Arena.ofShared();
                DeviceStream stream = test.device.newStream()) {
            long address = arena.allocate(8).address();
            List<Thread> deleters = new CopyOnWriteArrayList<>();
            List<Thread> workers = new CopyOnWriteArrayList<>();
            Runnable deleter = () -> deleters.add(Thread.currentThread());
            test.device.wrapUnchecked(address, 8, MemoryKind.HOST, deleter).close();
            assertThat(deleters).containsExactly(Thread.currentThread());

            Runnable resume = test.stall(stream);
            try (Buffer queued = test.device.wrapUnchecked(address, 8, MemoryKind.HOST, deleter)) {
                stream.enqueueHost(List.of(queued), () -> workers.add(Thread.currentThread()));
                stream.enqueueHost(List.of(), () -> eventually(() -> deleters.size() == 2));
            }
            resume.run();
            stream.synchronize();
            assertThat(deleters.getLast()).isNotIn(Thread.currentThread(), workers.getFirst());
        }
    }

    @Test
    void aNullPointerIsAcceptedAndThrowsOnAccessAndAnotherDeviceIsRefused() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                DeviceStream stream = test.device.newStream()) {
            AtomicInteger deleted = new AtomicInteger();
            try (Tensor nothing = test.device.importTensor(peer(DlDevice.CPU, deleted));
                    Tensor tail = nothing.slice(0, 4, 8)) {
                assertThatThrownBy(tail::toByteArray).hasMessageContaining("null pointer");
                assertThatThrownBy(tail::segment).hasMessageContaining("null pointer");
                assertThatThrownBy(() -> stream.fill(nothing, (byte) 0)).hasMessageContaining("null pointer");
            }
            assertThat(deleted).hasValue(1);
            assertThatThrownBy(() -> test.device.importTensor(peer(DlDevice.ROCM, deleted)))
                    .hasMessageContaining("cannot be imported on host:0");
            assertThat(deleted).hasValue(2);
        }
    }

    @Test
    void anExportedBlockIsReusedOnlyAfterACallersSynchronisationThatFollowsItsDeleter() {
        try (TestDevice test = new TestDevice(Sort.GPU)) {
            long address;
            try (Tensor tensor = test.device.allocate(DataType.UINT8, 64)) {
                address = tensor.address();
                tensor.toDlpack(Abi.VERSIONED).close();
            }
            assertThat(test.device.cache().stats().get("active_requests.current"))
                    .isZero();
            try (Buffer next = test.device.allocate(64)) {
                assertThat(next.address()).isNotEqualTo(address);
            }
            assertThat(test.device.outstandingBytes()).isPositive();
            assertThat(test.gpu().count("synchronize")).isZero();

            test.gpu().failNext("synchronize", new IllegalStateException("Not this time."));
            test.device.cache().emptyCache();
            assertThat(test.device.outstandingBytes()).isPositive();
            test.device.cache().emptyCache();
            assertThat(test.device.outstandingBytes()).isZero();
            assertThat(test.gpu().gpu.synchronizers).containsExactly(Thread.currentThread());
        }
    }

    private static ManagedTensor peer(int deviceType, AtomicInteger deleted) {
        return ManagedTensor.exportUnchecked(
                new TensorDescriptor(0, new DlDevice(deviceType, 0), Layout.dense(DataType.UINT8, 8), false),
                Abi.VERSIONED,
                deleted::incrementAndGet);
    }

    private static Layout strided(long[] shape, long... strides) {
        return Layout.strided(DataType.INT32, shape, strides);
    }
}
