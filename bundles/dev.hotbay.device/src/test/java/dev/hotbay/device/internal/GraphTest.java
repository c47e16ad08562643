package dev.hotbay.device.internal;

import static dev.hotbay.device.internal.TestDevice.PATIENCE;
import static dev.hotbay.device.internal.TestDevice.bytes;
import static dev.hotbay.device.internal.TestDevice.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.GraphPool;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.TestDevice.Sort;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.ManagedTensor;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class GraphTest {
    @Test
    void noSortOfReleaseReachesTheVendorDuringACapture() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream()) {
            AtomicInteger deleted = new AtomicInteger();
            Buffer foreign = test.device.wrapUnchecked(4096, 8, MemoryKind.DEVICE, deleted::incrementAndGet);
            DeviceStream spare = test.device.newStream();
            ManagedTensor export;
            try (Tensor tensor = test.device.allocate(DataType.UINT8, 8)) {
                export = tensor.toDlpack(Abi.VERSIONED);
            }
            test.pool.acquire(8).close();

            try (Capture capture = stream.beginCapture()) {
                foreign.close();
                spare.close();
                export.close();
                test.pool.emptyCache();
                Completion cleanUp = test.device.releaseForeign(deleted::incrementAndGet);
                assertThat(cleanUp.isDone()).isFalse();
                assertThat(deleted).hasValue(0);
                capture.end().close();
                cleanUp.await(PATIENCE);
            }
            eventually(() -> deleted.get() == 2);
        }
    }

    @ParameterizedTest
    @EnumSource
    void whatCannotBeCapturedIsRefusedAndTheCaptureGoesOn(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocateZeroed(4);
                Capture capture = stream.beginCapture()) {
            Completion recorded = stream.fill(buffer, (byte) 3);
            assertThatThrownBy(recorded::await).hasMessageContaining("captured, not run");
            assertThatThrownBy(stream::synchronize).hasMessageContaining("cannot be part of a capture");
            assertThatThrownBy(stream::record).hasMessageContaining("cannot be part of a capture");
            assertThatThrownBy(() -> stream.enqueueHost(List.of(), () -> {})).isInstanceOf(IllegalStateException.class);
            assertThatThrownBy(stream::beginCapture).hasMessageContaining("already being captured");
            try (Graph graph = capture.end()) {
                assertThat(buffer.toByteArray()).isEqualTo(bytes(4, 0));
                graph.replay(stream).await();
                assertThat(buffer.toByteArray()).isEqualTo(bytes(4, 3));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"beginCapture", "fill", "endCapture"})
    void aFailedCaptureLeavesTheStreamUsable(String call) {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocate(4)) {
            test.gpu().failNext(call, new HotbayException("refused", 900));
            assertThatThrownBy(() -> {
                        try (Capture capture = stream.beginCapture()) {
                            stream.fill(buffer, (byte) 1);
                            capture.end();
                        }
                    })
                    .hasMessageContaining("refused");
            stream.fill(buffer, (byte) 2).await();
            assertThat(buffer.toByteArray()).isEqualTo(bytes(4, 2));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aDroppedCaptureIsAbandoned(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream()) {
            stream.beginCapture();
            eventually(() -> {
                System.gc();
                return test.device.contextReferences() == 1;
            });
            stream.synchronize();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aSharedPoolKeepsItsBlocksUntilItsLastGraphIsReset(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream()) {
            GraphPool pool = test.device.newGraphPool();
            Graph[] graphs = new Graph[2];
            for (int index = 0; index < graphs.length; index++) {
                try (Capture capture = stream.beginCapture(pool)) {
                    stream.allocate(100).close();
                    graphs[index] = capture.end();
                }
            }
            graphs[0].reset();
            assertThat(pool.heldBytes()).isEqualTo(200);
            assertThatThrownBy(() -> graphs[0].replay(stream)).hasMessageContaining("has been reset");
            graphs[1].reset();
            assertThat(test.scopes.own().usedBytes()).isZero();
        }
    }

    @Test
    void anAbortedMemberDestroysTheGraphAndFailsItsReplayEvenIfTheStreamNeverMoves() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocate(4);
                Capture capture = stream.beginCapture()) {
            TestMember member = new TestMember();
            stream.enqueueForeign(List.of(member, buffer), _ -> {});
            stream.enqueueForeign(List.of(member), _ -> {});
            try (Graph graph = capture.end()) {
                Runnable resume = test.stall(stream);
                Completion replay = graph.replay(stream);
                assertThat(member.replays).hasValue(1);

                member.failure = new HotbayException("Rank 2 died.");
                member.invalidate.accept("Rank 2 died.");

                assertThatThrownBy(() -> replay.await(PATIENCE)).isSameAs(member.failure);
                assertThatThrownBy(stream::synchronize).isSameAs(member.failure);
                assertThat(test.gpu().gpu.graphs).isEmpty();
                assertThat(member.held.holders())
                        .as("held while the replay may run")
                        .isEqualTo(2);
                assertThatThrownBy(() -> graph.replay(stream)).hasMessageContaining("Rank 2 died.");
                resume.run();
                eventually(() -> member.held.holders() == 1);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aBlockThatAnythingButTheCapturesOwnWorkTouchedStaysApart(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                DeviceStream other = test.device.newStream()) {
            List<Consumer<Buffer>> touches = List.of(
                    buffer -> buffer.write(bytes(8, 1)),
                    Buffer::address,
                    buffer -> buffer.lease().close(),
                    buffer -> other.fill(buffer, (byte) 1).await());
            GraphPool pool = test.device.newGraphPool();
            try (Capture _ = stream.beginCapture(pool)) {
                for (Consumer<Buffer> touch : touches) {
                    try (Buffer temporary = stream.allocate(8)) {
                        stream.fill(temporary, (byte) 2);
                        touch.accept(temporary);
                    }
                }
                assertThat(pool.heldBytes()).isEqualTo(8L * touches.size());
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void anInputThatIsAllocatedAfterATemporaryIsNotWipedOutByIt(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                Buffer result = test.device.allocateZeroed(8);
                Capture capture = stream.beginCapture()) {
            try (Buffer temporary = stream.allocate(8)) {
                stream.fill(temporary, (byte) 2);
            }
            try (Buffer input = stream.allocate(8);
                    Tensor view = input.tensor(DataType.UINT8, 8)) {
                stream.copy(view, result);
                try (Graph graph = capture.end()) {
                    input.write(bytes(8, 5));
                    graph.replay(stream).await();
                }
            }
            assertThat(result.toByteArray()).isEqualTo(bytes(8, 5));
        }
    }
}
