package dev.hotbay.device.internal;

import static dev.hotbay.device.internal.TestDevice.PATIENCE;
import static dev.hotbay.device.internal.TestDevice.bytes;
import static dev.hotbay.device.internal.TestDevice.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.TestDevice.Sort;
import dev.hotbay.device.internal.driver.Drivers;
import dev.hotbay.device.spi.BlockingWaits;
import dev.hotbay.device.spi.DriverTraits;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.ManagedTensor;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Living with other libraries' streams, and with what vendors do differently. */
class NeighbourTest {
    @Test
    void aTensorThatAConsumerIsUsingIsNeitherReadNorReusedBeforeItsStreamHasPassed() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream theirs = test.device.newStream();
                DeviceStream ours = test.device.newStream();
                Buffer copy = test.device.allocate(8)) {
            long stream = theirs.handle();
            Tensor tensor = test.device.allocate(DataType.UINT8, 8);
            long address = tensor.address();
            ManagedTensor export;
            try (DeviceStream wrapped = test.device.wrapStreamUnchecked(stream)) {
                export = tensor.toDlpack(Abi.VERSIONED, wrapped);
            }
            test.gpu().pause(stream, true);
            test.gpu().fill(0, address, (byte) 6, 8, stream);

            Completion copied = ours.copy(tensor, copy);
            var read = CompletableFuture.supplyAsync(tensor::toByteArray);
            assertThatThrownBy(() -> copied.await(Duration.ofMillis(20))).isInstanceOf(WaitTimeoutException.class);
            test.gpu().pause(stream, false);
            copied.await(PATIENCE);
            assertThat(List.of(read.join(), copy.toByteArray())).containsOnly(bytes(8, 6));

            test.gpu().pause(stream, true);
            tensor.close();
            export.close();
            assertThat(test.scopes.own().usedBytes()).isEqualTo(16);
            test.gpu().pause(stream, false);
            eventually(() -> test.scopes.own().usedBytes() == 8);
            assertThat(test.gpu().count("synchronize")).isZero();
        }
    }

    @Test
    void blocksOfUnknownConsumersComeBackPastTheCapAndInAShortage() {
        try (TestDevice test = new TestDevice(Sort.GPU)) {
            test.gpu().gpu.capacity = 64 << 20;
            for (String cap : List.of("4MiB", "1GiB")) {
                test.runtime.configure(Map.of("max_cached_bytes", cap));
                test.device.cache().resetPeakStats();
                for (int round = 0; round < 40; round++) {
                    try (Tensor tensor = test.device.allocate(DataType.UINT8, 4 << 20)) {
                        tensor.toDlpack(Abi.VERSIONED).close();
                    }
                }
                assertThat(test.device.cache().stats().get("allocated_bytes.peak"))
                        .isLessThanOrEqualTo(cap.equals("4MiB") ? 12 << 20 : 64 << 20);
            }
            assertThat(test.gpu().gpu.synchronizers).containsExactly(Thread.currentThread());
        }
    }

    @Test
    void aStreamThatAnotherLibraryIsCapturingIsRefusedAndLeftAlone() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream owner = test.device.newStream();
                DeviceStream wrapped = test.device.wrapStreamUnchecked(owner.handle());
                Buffer buffer = test.device.allocate(8)) {
            test.gpu().beginCapture(0, owner.handle());
            assertThatThrownBy(() -> wrapped.fill(buffer, (byte) 1))
                    .hasMessageContaining("Another library is capturing");
            assertThatThrownBy(wrapped::synchronize).hasMessageContaining("Another library is capturing");
            assertThatThrownBy(wrapped::beginCapture).hasMessageContaining("Another library is capturing");
            assertThat(test.gpu().gpu.captures.get(owner.handle())).isEmpty();
            test.gpu().endCapture(0, owner.handle()).release().run();
            wrapped.fill(buffer, (byte) 1).await(PATIENCE);
        }
    }

    @Test
    void aStreamThatAFailedCaptureLeftInvalidIsReplacedWithoutLosingItsOrder() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocate(4)) {
            long old = stream.handle();
            Runnable resume = test.stall(stream);
            stream.fill(buffer, (byte) 1);
            try (Capture capture = stream.beginCapture()) {
                test.gpu().gpu.invalid.add(old);
                test.gpu().failNext("endCapture", new HotbayException("invalidated", 901));
                assertThatThrownBy(capture::end).hasMessageContaining("can be used again");
            }
            Completion later = stream.fill(buffer, (byte) 2);
            assertThatThrownBy(() -> later.await(Duration.ofMillis(20))).isInstanceOf(WaitTimeoutException.class);
            resume.run();
            later.await(PATIENCE);
            assertThat(stream.handle()).isNotEqualTo(old);
            assertThat(buffer.toByteArray()).isEqualTo(bytes(4, 2));
        }
    }

    @Test
    void synchronizeWaitsForALibraryThatKeptTheHandleFromACallback() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocateZeroed(4)) {
            AtomicLong kept = new AtomicLong();
            stream.enqueueForeign(List.of(), kept::set).await(PATIENCE);
            test.gpu().fill(0, buffer.address(), (byte) 1, 4, kept.get());
            stream.synchronize();
            assertThat(test.gpu().gpu.streams.get(kept.get())).isEmpty();
        }
    }

    @Test
    void onlyTheDriverGivesAHandleAMeaning() {
        try (TestDevice test = new TestDevice(Sort.GPU_WITHOUT_GRAPHS);
                DeviceStream stream = test.device.wrapStreamUnchecked(2)) {
            test.gpu().gpu.streams.put(2L, new ArrayDeque<>());
            AtomicBoolean ran = new AtomicBoolean();
            stream.enqueueHost(List.of(), () -> ran.set(true)).await(PATIENCE);
            assertThat(ran).isTrue();
        }
    }

    @Test
    void memoryThatAnotherDriverPinnedCountsAsPageable() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                TestDevice host = new TestDevice(Sort.HOST);
                DeviceStream stream = test.device.newStream();
                Buffer theirs = host.pool.acquire(8);
                Buffer target = test.device.allocate(8);
                Capture _ = stream.beginCapture()) {
            assertThatThrownBy(() -> stream.copy(theirs, target)).hasMessageContaining("pageable");
        }
    }

    @Test
    void freesWaitWhileACollectiveIsInFlight() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream()) {
            test.device.allocate(8).close();
            Runnable resume = test.stall(stream);
            stream.enqueueForeign(List.of(new TestMember()), _ -> {});
            test.device.cache().emptyCache();
            assertThat(test.device.outstandingBytes()).isPositive();
            resume.run();
            eventually(() -> test.device.outstandingBytes() == 0);
        }
    }

    @Test
    void idleSegmentsGoBackToTheDriverAfterAWhile() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                Buffer kept = test.device.allocate(32 << 20)) {
            test.device.allocate(8).close();
            test.pool.acquire(8).close();
            assertThat(test.device.outstandingBytes()).isGreaterThan(kept.byteSize());
            test.runtime.configure(Map.of("max_idle_time", "30ms"));
            eventually(() -> test.device.outstandingBytes() == kept.byteSize());
        }
    }

    @Test
    void aDriverThatCapturesOnlyItsOwnWorkHasForeignWorkRunAgainOnEachReplay() {
        try (TestDevice test = new TestDevice(new Peculiar());
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocateZeroed(4)) {
            AtomicInteger calls = new AtomicInteger();
            for (boolean foreign : List.of(false, true)) {
                try (Capture capture = stream.beginCapture()) {
                    stream.fill(buffer, (byte) (foreign ? 2 : 1));
                    if (foreign) {
                        stream.enqueueForeign(List.of(), _ -> calls.incrementAndGet());
                    }
                    try (Graph graph = capture.end()) {
                        graph.replay(stream);
                        graph.replay(stream).await(PATIENCE);
                    }
                }
                assertThat(buffer.toByteArray()).containsOnly(foreign ? 2 : 1);
            }
            assertThat(test.gpu().count("launch")).isEqualTo(2);
            assertThat(calls).hasValue(2);
        }
    }

    @Test
    void paddingUnknownFreeMemoryAndBlockingWaitsAreHonoured() throws Exception {
        Peculiar driver = new Peculiar();
        try (TestDevice test = new TestDevice(driver);
                DeviceStream stream = test.device.newStream();
                Buffer first = test.device.allocate(256);
                Buffer second = test.device.allocate(256)) {
            assertThat(Math.abs(second.address() - first.address())).isGreaterThanOrEqualTo(256 + 32);
            assertThat(test.device.freeMemory()).isEqualTo(test.device.totalMemory() - test.device.outstandingBytes());

            Runnable resume = test.stall(stream);
            var end = stream.mark().stage().toCompletableFuture();
            eventually(() -> driver.blocked.get() == 1);
            resume.run();
            end.get(30, TimeUnit.SECONDS);
        }
    }

    @Test
    void anUpgradeDoesNotWaitForAnApplicationThatIsSlowToActivate() throws Exception {
        var activated = new CompletableFuture<Void>();
        var activating = new CountDownLatch(1);
        Drivers.Listener<DeviceCore> slow = new Drivers.Listener<>() {
            @Override
            public void arrived(DeviceCore device) {
                activating.countDown();
                activated.join();
            }
        };
        try (DeviceRuntime runtime = new DeviceRuntime(slow)) {
            FakeGpu first = new FakeGpu();
            var arrival = CompletableFuture.runAsync(
                    () -> runtime.addDriver(first, "1.0.0"), Thread.ofPlatform().daemon()::start);
            activating.await();
            try {
                CompletableFuture.runAsync(() -> {
                            runtime.addDriver(new FakeGpu(first.gpu), "1.1.0");
                            runtime.removeDriver(first);
                        })
                        .get(30, TimeUnit.SECONDS);
                assertThat(runtime.status().status().getFirst().detail()).contains("1.1.0 is serving");
            } finally {
                activated.complete(null);
            }
            arrival.get(30, TimeUnit.SECONDS);
        }
    }

    /** A vendor that differs from CUDA wherever the SPI lets it. */
    private static final class Peculiar extends FakeGpu implements DriverTraits, BlockingWaits {
        final AtomicInteger blocked = new AtomicInteger();

        @Override
        public long blockPadding() {
            return 32;
        }

        @Override
        public boolean capturesForeignWork() {
            return false;
        }

        @Override
        public long freeMemory(long context) {
            return -1;
        }

        @Override
        public void awaitEvent(long context, long event) {
            blocked.incrementAndGet();
            eventually(() -> isEventDone(context, event));
        }
    }
}
