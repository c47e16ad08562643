package dev.hotbay.device.internal;

import static dev.hotbay.device.internal.TestDevice.PATIENCE;
import static dev.hotbay.device.internal.TestDevice.bytes;
import static dev.hotbay.device.internal.TestDevice.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceEvent;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.internal.TestDevice.Sort;
import dev.hotbay.shared.concurrent.Backoff;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class StreamTest {
    @ParameterizedTest
    @EnumSource
    void javaCodeRunsBetweenTheWorkAroundItAndMayUseClosedMemory(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream()) {
            List<Byte> seen = new CopyOnWriteArrayList<>();
            Runnable resume = test.stall(stream);
            try (Buffer buffer = test.device.allocate(8)) {
                for (byte value = 1; value <= 3; value++) {
                    stream.fill(buffer, value);
                    stream.enqueueHost(List.of(buffer), () -> seen.add(buffer.toByteArray()[7]));
                }
            }
            assertThat(seen).isEmpty();
            resume.run();
            stream.synchronize();
            assertThat(seen).containsExactly((byte) 1, (byte) 2, (byte) 3);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aTimeOutOrAnInterruptLetsGoOfNothing(Sort sort) throws Exception {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream()) {
            Runnable resume = test.stall(stream);
            Completion fill;
            try (Buffer buffer = test.device.allocate(100)) {
                fill = stream.fill(buffer, (byte) 1);
            }
            assertThatThrownBy(() -> fill.await(Duration.ofMillis(5))).isInstanceOf(WaitTimeoutException.class);
            Thread.currentThread().interrupt();
            assertThatThrownBy(fill::await).isInstanceOf(WaitInterruptedException.class);
            assertThat(Thread.interrupted()).isTrue();
            assertThat(test.scopes.own().usedBytes()).isEqualTo(100);

            resume.run();
            fill.stage().toCompletableFuture().get(30, TimeUnit.SECONDS);
            assertThat(test.scopes.own().usedBytes()).isZero();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFailureIsReportedOnceAndTheStreamGoesOn(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocate(4)) {
            Completion failed = stream.enqueueHost(List.of(buffer), () -> {
                throw new ArithmeticException("boom");
            });
            stream.fill(buffer, (byte) 5);
            assertThatThrownBy(failed::await).hasMessage("boom");
            assertThatThrownBy(stream::synchronize).hasMessage("boom");
            stream.synchronize();
            assertThat(buffer.toByteArray()).isEqualTo(bytes(4, 5));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aStreamReusesWhatOnlyItsOwnWorkHoldsAndOthersWaitForThatWork(Sort sort) throws Exception {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                DeviceStream other = test.device.newStream()) {
            Runnable resume = test.stall(stream);
            Buffer first = stream.allocate(4096);
            long address = first.address();
            stream.fill(first, (byte) 1);
            try (Buffer whileOpen = stream.allocate(4096)) {
                assertThat(whileOpen.address()).isNotEqualTo(address);
            }
            first.close();
            try (Buffer elsewhere = other.allocate(4096);
                    Buffer second = stream.allocate(4096)) {
                assertThat(elsewhere.address()).isNotEqualTo(address);
                assertThat(second.address()).isEqualTo(address);

                Completion fromOther = other.fill(second, (byte) 2);
                var fromHost = CompletableFuture.runAsync(() -> second.lease().close());
                assertThatThrownBy(() -> fromOther.await(Duration.ofMillis(20)))
                        .isInstanceOf(WaitTimeoutException.class);
                assertThat(fromHost).isNotDone();
                resume.run();
                fromOther.await(PATIENCE);
                fromHost.get(30, TimeUnit.SECONDS);
                assertThat(second.toByteArray()).isEqualTo(bytes(4096, 2));
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void foreignWorkFromAVirtualThreadRunsOnAPlatformThread(Sort sort) throws Exception {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream()) {
            List<Boolean> virtual = new CopyOnWriteArrayList<>();
            Thread.ofVirtual()
                    .start(() -> {
                        stream.enqueueForeign(
                                List.of(),
                                _ -> virtual.add(Thread.currentThread().isVirtual()));
                        test.device.runForeign(
                                () -> virtual.add(Thread.currentThread().isVirtual()));
                    })
                    .join();
            stream.synchronize();
            assertThat(virtual).containsExactly(false, false);
        }
    }

    @ParameterizedTest
    @EnumSource
    void queuedWorkOnSomeMemoryCanBeFound(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                Buffer used = test.device.allocate(8);
                Buffer unused = test.device.allocate(8);
                Buffer view = used.slice(0, 4)) {
            Runnable resume = test.stall(stream);
            stream.fill(used, (byte) 1);
            Completion last = stream.fill(used, (byte) 2);
            stream.mark();
            assertThat(view.queuedWork()).containsExactly(last);
            assertThat(unused.queuedWork()).isEmpty();
            resume.run();
        }
    }

    @Test
    void aCallbackThatWritesReusedMemoryWaitsForItsEarlierReader() throws Exception {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Buffer copy = test.device.allocate(8)) {
            Runnable resume = test.stall(stream);
            try (Buffer first = test.device.allocateZeroed(8)) {
                stream.copy(first, copy);
            }
            try (Buffer second = stream.allocate(8)) {
                var writing = CompletableFuture.runAsync(
                        () -> stream.enqueueForeign(List.of(second), _ -> second.write(bytes(8, 1))));
                assertThatThrownBy(() -> writing.get(100, TimeUnit.MILLISECONDS))
                        .isInstanceOf(TimeoutException.class);
                resume.run();
                writing.get(30, TimeUnit.SECONDS);
            }
            assertThat(copy.toByteArray()).isEqualTo(bytes(8, 0));
        }
    }

    @ParameterizedTest
    @EnumSource
    void anErrorInAReleaseActionDoesNotStopTheStream(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream()) {
            Runnable resume = test.stall(stream);
            try (Lease broken = Lease.of(() -> {
                throw new NoClassDefFoundError("thrown on purpose");
            })) {
                stream.enqueueForeign(List.of(broken::share), _ -> {});
            }
            Completion after = stream.mark();
            resume.run();
            after.await(PATIENCE);
            assertThat(after.isDone()).isTrue();
        }
    }

    @Test
    void pollsThatKeepFailingFailTheWaiterButNeitherLoseTheDeviceNorLetGo() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream()) {
            test.gpu().failingPolls = new HotbayException("Not during a capture.", 900);
            Completion fill;
            try (Buffer buffer = test.device.allocate(8)) {
                fill = stream.fill(buffer, (byte) 1);
            }
            assertThatThrownBy(() -> fill.await(PATIENCE)).hasMessage("Not during a capture.");
            assertThat(test.device.state()).isEqualTo(DeviceState.READY);
            assertThat(test.scopes.own().usedBytes()).isEqualTo(8);
            test.gpu().failingPolls = null;
            eventually(() -> test.device.contextReferences() == 1);
        }
    }

    @Test
    void thePerThreadStreamTakesWorkFromItsOwnThreadAlone() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.wrapStreamUnchecked(2)) {
            test.gpu().gpu.streams.put(2L, new ArrayDeque<>());
            stream.synchronize();
            assertThatThrownBy(CompletableFuture.runAsync(stream::mark)::join).hasMessageContaining("per-thread");
            assertThatThrownBy(() -> stream.enqueueHost(List.of(), () -> {})).hasMessageContaining("per-thread");
        }
    }

    @Test
    void anEventForAClosedScopeLeaksNothing() {
        try (TestDevice test = new TestDevice(Sort.GPU)) {
            Scope tenant = test.scopes.named("tenant");
            DeviceStream stream = test.device.in(tenant).newStream();
            tenant.close();
            assertThatThrownBy(stream::record).hasMessageContaining("closed");
        }
    }

    @Test
    void eventsTimeTheWorkBetweenThem() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                DeviceStream stream = test.device.newStream();
                DeviceEvent start = stream.record()) {
            stream.enqueueHost(List.of(), () -> Backoff.SLEEPING.until(() -> false, Duration.ofMillis(10)));
            try (DeviceEvent end = stream.record()) {
                assertThat(end.elapsedSince(start)).isGreaterThanOrEqualTo(Duration.ofMillis(10));
            }
        }
    }

    @Test
    void memoryComesBackThoughNobodyWaits() {
        try (TestDevice test = new TestDevice(Sort.GPU)) {
            try (DeviceStream stream = test.device.newStream();
                    Buffer buffer = test.device.allocate(64)) {
                stream.fill(buffer, (byte) 1);
            }
            eventually(() -> test.device.contextReferences() == 0);
            assertThat(test.scopes.own().usedBytes()).isZero();
        }
    }

    @Test
    void aLongRunOfWorkNeedsFewEvents() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocate(8)) {
            for (int count = 0; count < 20_000; count++) {
                stream.fill(buffer, (byte) count);
            }
            assertThat(test.gpu().count("createEvent")).isLessThan(10_000);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"createStream", "createEvent", "fill", "recordEvent", "isEventDone"})
    void aFailedCallIsReportedAndLeaksNothing(String call) {
        try (TestDevice test = new TestDevice(Sort.GPU)) {
            test.gpu().failNext(call, new HotbayException(call + " failed", 999));
            assertThatThrownBy(() -> test.device.allocateZeroed(64)).hasMessage(call + " failed");
            try (Buffer buffer = test.device.allocateZeroed(64)) {
                assertThat(buffer.toByteArray()).isEqualTo(bytes(64, 0));
            }
        }
    }

    @Test
    void aStickyErrorLosesTheDeviceAndEverythingStillCloses() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocate(8)) {
            stream.synchronize();
            test.gpu().failNext("isEventDone", new DeviceLostException("Illegal address.", 700));
            Completion fill = stream.fill(buffer, (byte) 1);

            assertThatThrownBy(fill::await).isInstanceOf(DeviceLostException.class);
            assertThat(test.device.state()).isEqualTo(DeviceState.LOST);
            assertThatThrownBy(() -> test.device.allocate(1))
                    .isInstanceOfSatisfying(
                            DeviceLostException.class, e -> assertThat(e.code()).hasValue(700));
            assertThat(test.runtime.status().status().getFirst().detail()).contains("fake:0 is lost");
            test.gpu().synchronizer(0).run();
        }
    }
}
