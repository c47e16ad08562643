package dev.hotbay.device.internal;

import static dev.hotbay.device.internal.TestDevice.bytes;
import static dev.hotbay.device.internal.TestDevice.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Holding;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.TestDevice.Sort;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.ManagedTensor;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class DriverLifecycleTest {
    @Test
    void aNewerRevisionTakesOverInTheMiddleOfACaptureAndTheOlderTakesItBack() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocate(4);
                Capture capture = stream.beginCapture()) {
            AtomicInteger launches = new AtomicInteger();
            FakeGpu newer = new FakeGpu(test.gpu().gpu) {
                @Override
                public void launch(long context, long graph, long on) {
                    launches.incrementAndGet();
                    super.launch(context, graph, on);
                }
            };
            test.runtime.addDriver(newer, "1.1.0");
            stream.fill(buffer, (byte) 9);
            try (Graph graph = capture.end()) {
                graph.replay(stream);
                test.runtime.removeDriver(newer);
                graph.replay(stream).await();
            }
            assertThat(launches).hasValue(1);
            assertThat(buffer.toByteArray()).isEqualTo(bytes(4, 9));
        }
    }

    @Test
    void aRevisionThatReadsOtherHandlesIsRefusedUntilTheOldOneHasLeft() {
        try (TestDevice test = new TestDevice(Sort.GPU)) {
            FakeGpu stranger = new FakeGpu() {
                @Override
                public String handleFormat() {
                    return "2";
                }
            };
            test.runtime.addDriver(stranger, "2.0.0");
            test.device.allocate(1).close();
            assertThat(stranger.count("allocate")).isZero();
            assertThat(test.runtime.status().status().getFirst().detail())
                    .contains("1.0.0 is serving", "2.0.0 was refused");

            test.runtime.removeDriver(test.driver);
            test.devices.get("fake:0").allocate(1).close();
            assertThat(stranger.count("allocate")).isOne();
        }
    }

    @Test
    void aLibraryThatAppearsLaterIsFoundOnARescan() {
        AtomicBoolean installed = new AtomicBoolean();
        try (DeviceRuntime runtime = new DeviceRuntime()) {
            runtime.addDriver(
                    new FakeGpu() {
                        @Override
                        public List<DeviceInfo> devices() {
                            if (!installed.get()) {
                                throw new UnavailableException("libfake.so is missing.");
                            }
                            return super.devices();
                        }
                    },
                    "1.0.0");
            assertThatThrownBy(() -> runtime.devicesFor(1, "test").get("fake:0"))
                    .hasMessageContaining("libfake.so is missing.");
            installed.set(true);
            runtime.status().rescan();
            assertThat(runtime.devicesFor(1, "test").list()).hasSize(1);
        }
    }

    @Test
    void deviceMemorySaysThatItsDriverIsGone() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                Buffer buffer = test.device.allocateZeroed(4)) {
            test.runtime.removeDriver(test.driver);
            assertThatThrownBy(() -> buffer.fill((byte) 1)).isInstanceOf(DriverGoneException.class);
            assertThatThrownBy(buffer::toByteArray).isInstanceOf(DriverGoneException.class);
        }
    }

    @Test
    void anIsolatedScopesMemoryIsFreedThoughItsDriverHasLeft() {
        try (TestDevice test = new TestDevice(Sort.GPU)) {
            try (var _ = test.device.in(test.scopes.isolated("tenant")).allocate(4)) {
                test.runtime.removeDriver(test.driver);
            }
            eventually(() -> test.gpu().liveObjects() == 0);
        }
    }

    @Test
    void clearingThatStartsJustAsTheDriverLeavesStillEnds() throws Exception {
        var allocating = new CompletableFuture<Void>();
        var mayAllocate = new CompletableFuture<Void>();
        var mayLeave = new CompletableFuture<Void>();
        FakeGpu gpu = new FakeGpu() {
            @Override
            public Owned allocate(long context, long bytes) {
                allocating.complete(null);
                mayAllocate.join();
                return super.allocate(context, bytes);
            }

            @Override
            public Owned createStream(long context) {
                Owned made = super.createStream(context);
                return new Owned(made.handle(), () -> {
                    mayLeave.join();
                    made.release().run();
                });
            }

            @Override
            public boolean isEventDone(long context, long event) {
                mayLeave.complete(null);
                return false;
            }
        };
        try (TestDevice test = new TestDevice(gpu)) {
            test.device.newStream().close(); // Leaving finds the device idle, and then waits for this release.
            Device tenant = test.device.in(test.scopes.isolated("tenant"));
            var allocation = CompletableFuture.runAsync(
                    () -> tenant.allocate(4).close(), Thread.ofPlatform().daemon()::start);
            allocating.join();
            Thread stopping = Thread.ofPlatform().daemon().start(() -> test.runtime.removeDriver(gpu));
            eventually(
                    () -> test.device.state() == DeviceState.GONE && stopping.getState() == Thread.State.TIMED_WAITING);
            mayAllocate.complete(null);

            allocation.get(30, TimeUnit.SECONDS);
            eventually(() -> gpu.liveObjects() == 0);
        }
    }

    @Test
    void leavingFinishesQueuedWorkAndKeepsWhatIsHeld() throws Exception {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Buffer pinned = test.pool.acquire(4)) {
            ManagedTensor export;
            Runnable resume = TestDevice.gate(stream);
            Completion last;
            try (Tensor tensor = test.device.allocate(DataType.UINT8, 4)) {
                export = tensor.toDlpack(Abi.VERSIONED);
                stream.fill(tensor, (byte) 6);
                last = stream.enqueueHost(List.of(tensor, pinned), () -> tensor.copyTo(pinned));
            }

            var stopping = CompletableFuture.runAsync(() -> test.runtime.removeDriver(test.driver));
            eventually(() -> test.device.state() == DeviceState.GONE);
            assertThatThrownBy(() -> test.device.allocate(1)).isInstanceOf(DriverGoneException.class);
            assertThatThrownBy(stream::mark).isInstanceOf(DriverGoneException.class);
            resume.run();
            stopping.get(30, TimeUnit.SECONDS);

            last.await();
            assertThat(pinned.toByteArray()).isEqualTo(bytes(4, 6));
            assertThat(test.devices.holdings())
                    .contains(new Holding("fake:0", DeviceState.GONE, "test", "export", 1, 4));
            export.close();
        }
    }
}
