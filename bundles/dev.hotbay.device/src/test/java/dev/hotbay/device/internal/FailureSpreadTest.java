package dev.hotbay.device.internal;

import static dev.hotbay.device.internal.TestDevice.PATIENCE;
import static dev.hotbay.device.internal.TestDevice.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.internal.TestDevice.Sort;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A failure reaches the work that depends on it, and no other; and no wait is for ever. */
class FailureSpreadTest {
    private static final RuntimeException BOOM = new HotbayException("boom");

    @ParameterizedTest
    @EnumSource
    void workThatReadsWhatFailedWorkWasToWriteFailsAndPassesItOn(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                Buffer staging = test.device.upload(MemorySegment.ofArray(bytes(16, 77)));
                Buffer front = staging.slice(0, 8);
                Buffer back = staging.slice(8, 8);
                Buffer middle = test.device.allocateZeroed(8);
                Buffer last = test.device.allocateZeroed(8);
                Buffer other = test.device.allocateZeroed(8)) {
            Runnable resume = test.stall(stream);
            stream.enqueueHost(List.of(front.forWriting(), back.forReading()), FailureSpreadTest::fail);
            AtomicBoolean ran = new AtomicBoolean();
            List<Completion> dependent = List.of(
                    stream.copy(front, middle),
                    stream.copy(middle, last),
                    stream.enqueueForeign(List.of(last), _ -> ran.set(true)));
            Completion independent = stream.copy(back, other);
            stream.fill(front, (byte) 5);
            Completion afterOverwrite = stream.copy(front, middle);
            resume.run();

            independent.await(PATIENCE);
            afterOverwrite.await(PATIENCE);
            dependent.forEach(work -> assertThatThrownBy(work::await).isSameAs(BOOM));
            assertThat(ran).isFalse();
            assertThat(last.toByteArray()).isEqualTo(bytes(8, 0));
            assertThat(middle.toByteArray()).isEqualTo(bytes(8, 5));
            assertThat(other.toByteArray()).isEqualTo(bytes(8, 77));
        }
    }

    @ParameterizedTest
    @EnumSource
    void itEndsOnceTheFailureHasBeenThrownButNotByAPartialOverwrite(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocateZeroed(8);
                Buffer half = buffer.slice(0, 4);
                Buffer target = test.device.allocateZeroed(8)) {
            stream.enqueueHost(List.of(buffer), FailureSpreadTest::fail);
            stream.fill(half, (byte) 1).await(PATIENCE);
            Completion copy;
            try (Capture capture = stream.beginCapture()) {
                stream.copy(buffer, target);
                try (Graph graph = capture.end()) {
                    copy = graph.replay(stream);
                }
            }
            assertThat(copy.stage().toCompletableFuture()).failsWithin(PATIENCE);
            assertThatThrownBy(stream::synchronize).isSameAs(BOOM);
            stream.copy(buffer, target).await(PATIENCE);
            assertThat(target.toByteArray()).containsExactly(1, 1, 1, 1, 0, 0, 0, 0);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aReusedBlockDoesNotInheritItsEarlierOwnersFailure(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                Buffer broken = test.device.allocate(8)) {
            Runnable resume = TestDevice.gate(stream);
            stream.enqueueHost(List.of(broken), FailureSpreadTest::fail);
            long address;
            try (Buffer first = stream.allocate(8)) {
                address = first.address();
                stream.copy(broken, first);
            }
            try (Buffer second = stream.allocate(8)) {
                assertThat(second.address()).isEqualTo(address);
                Completion used = stream.enqueueHost(List.of(second), () -> {});
                resume.run();
                used.await(PATIENCE);
            }
        }
    }

    @Test
    void aFailureThatShowsOnlyAtTheEndFailsWhatTheVendorAlreadyHad() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Buffer result = test.device.allocate(8);
                Buffer target = test.device.allocate(8)) {
            Runnable resume = test.stall(stream);
            TestMember communicator = new TestMember();
            stream.enqueueForeign(List.of(communicator, result), _ -> {});
            Completion copy = stream.copy(result, target);
            Completion fill = stream.fill(result, (byte) 1);
            communicator.failure = BOOM;
            resume.run();
            fill.await(PATIENCE);
            stream.copy(result, target).await(PATIENCE);
            assertThatThrownBy(copy::await).isSameAs(BOOM);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aCallbackThatWouldWaitForItselfIsRefused(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                DeviceStream other = test.device.newStream()) {
            List<Runnable> waits = List.of(
                    stream::synchronize,
                    test.device::synchronize,
                    () -> stream.mark().await(),
                    () -> {
                        other.waitFor(stream.mark());
                        other.synchronize();
                    });
            for (Runnable wait : waits) {
                assertThatThrownBy(() -> stream.enqueueHost(List.of(), wait).await(PATIENCE))
                        .isInstanceOf(IllegalStateException.class)
                        .hasMessageContaining("waits for the callback");
                assertThatThrownBy(() -> stream.enqueueForeign(List.of(), _ -> wait.run())
                                .await(PATIENCE))
                        .hasMessageContaining("waits for the callback");
            }
            Completion allowed = stream.enqueueHost(List.of(), other::synchronize);
            allowed.await(PATIENCE);
        }
    }

    @Test
    void earlierWorkIsSeenToEndThoughLaterWorkIsStuck() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                DeviceStream stuck = test.device.newStream();
                Buffer buffer = test.device.allocate(8)) {
            Runnable resume = test.stall(stuck);
            Completion fill = stream.fill(buffer, (byte) 1);
            stream.waitFor(stuck.mark());
            fill.await(PATIENCE);
            assertThat(stream.mark().isDone()).isFalse();
            resume.run();
        }
    }

    private static void fail() {
        throw BOOM;
    }
}
