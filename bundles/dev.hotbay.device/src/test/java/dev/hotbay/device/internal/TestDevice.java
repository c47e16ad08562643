package dev.hotbay.device.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.core.Scopes;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.spi.BatchedCopies;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.PinnedCaches;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.device.spi.StridedCopies;
import dev.hotbay.driver.host.internal.HostDriver;
import dev.hotbay.pinned.PinnedPool;
import dev.hotbay.shared.concurrent.Backoff;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** One device with its pool. Closing it checks that nothing leaked, and that the driver was not misused. */
final class TestDevice implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(30);

    enum Sort {
        HOST,
        GPU,
        GPU_WITHOUT_GRAPHS,
        GPU_WITHOUT_STREAMS
    }

    final DeviceRuntime runtime = new DeviceRuntime();
    final Devices devices = runtime.devicesFor(1, "test");
    final Scopes scopes = runtime.scopesFor(1, "test");
    final Driver driver;
    final Device device;
    final PinnedCaches.Cache poolControls;
    final PinnedPool pool;

    TestDevice(Sort sort) {
        this(
                switch (sort) {
                    case HOST -> new HostDriver();
                    case GPU -> new FakeGpu();
                    case GPU_WITHOUT_GRAPHS ->
                        FakeGpu.without(Graphs.class, StridedCopies.class, BatchedCopies.class, StreamQueries.class);
                    case GPU_WITHOUT_STREAMS ->
                        FakeGpu.without(Streams.class, Graphs.class, StridedCopies.class, BatchedCopies.class);
                });
    }

    TestDevice(Driver driver) {
        this.driver = driver;
        runtime.addDriver(driver, "1.0.0");
        device = devices.preferred();
        poolControls = runtime.pinnedCaches().open(device, new PinnedCaches.Policy(1L << 30, Duration.ZERO, false));
        pool = poolControls.viewFor(device);
    }

    FakeGpu gpu() {
        return (FakeGpu) driver;
    }

    /** Stops a stream, in the vendor's own queue where there is one, until the result is run. */
    Runnable stall(DeviceStream stream) {
        long handle = stream.handle();
        if (handle != 0) {
            gpu().pause(handle, true);
            return () -> gpu().pause(handle, false);
        }
        return gate(stream);
    }

    static Runnable gate(DeviceStream stream) {
        CompletableFuture<Void> gate = new CompletableFuture<>();
        stream.enqueueHost(List.of(), gate::join);
        return () -> gate.complete(null);
    }

    static byte[] bytes(int length, int value) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, (byte) value);
        return bytes;
    }

    static void eventually(BooleanSupplier condition) {
        assertThat(Backoff.SLEEPING.until(condition, PATIENCE))
                .as("came true in time")
                .isTrue();
    }

    @Override
    public void close() {
        // A test that has failed may have left a stream stopped, and must not hang here.
        CompletableFuture.runAsync(device::synchronize, Thread.ofPlatform().daemon()::start)
                .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join();
        long references = device.contextReferences();
        runtime.close();
        assertThat(references).as("references to the context").isZero();
        eventually(() -> device.outstandingBytes() == 0);
        if (driver instanceof FakeGpu fake) {
            eventually(() -> fake.liveObjects() == 0);
            assertThat(fake.gpu.violations).isEmpty();
        }
    }
}
