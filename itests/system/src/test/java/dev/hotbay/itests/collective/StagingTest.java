package dev.hotbay.itests.collective;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.Hotbay;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.core.Completion;
import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.itests.Retry;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;

/** A rank on emulated CUDA and one on the host, so that only the first stages its tensors. */
class StagingTest {
    private static final Duration LONG = Duration.ofSeconds(30);
    private static final int SEVERAL_BOUNCE_BUFFERS = 24 << 20;

    private final Emulator cuda = Emulator.CUDA;
    private final Hotbay hotbay = Hotbay.start(cuda.settings());
    private final Scope scope = hotbay.service(Scopes.class).named("server");
    private final Device device = hotbay.service(Devices.class).get("cuda:0").in(scope);
    private final Device host = hotbay.service(Devices.class).get("host:0");
    private final CompletableFuture<Communicator> forming =
            CompletableFuture.supplyAsync(() -> join(host, 1), Thread.ofPlatform()::start);
    private final Communicator staged = join(device, 0);
    private final Communicator peer = forming.join();

    @AfterEach
    void stop() {
        hotbay.close();
    }

    @Test
    void eachDirectionIsOneCopyBetweenTheTensorAndPinnedMemory() {
        try (Tensor data = filled(device, SEVERAL_BOUNCE_BUFFERS, 1);
                Tensor theirs = filled(host, SEVERAL_BOUNCE_BUFFERS, 2)) {
            cuda.reset();
            Completion other = sumOnHost(theirs);
            staged.allReduce(data, ReduceOp.SUM);

            assertThat(cuda.calls("cuMemcpyAsync")).isEqualTo(2);
            long[] upload = cuda.lastArguments("cuMemcpyAsync");
            assertThat(List.of(upload[0], upload[2])).containsExactly(data.address(), (long) SEVERAL_BOUNCE_BUFFERS);
            other.await(LONG);
            assertThat(data.toByteArray()).isEqualTo(theirs.toByteArray()).startsWith(3, 3);
        }
    }

    @Test
    void permutedTensorIsStagedInItsOwnOrderByOneCopyEachWay() {
        Layout channelsLast = Layout.strided(DataType.INT32, new long[] {2, 3, 2, 2}, new long[] {12, 1, 6, 3});
        try (Buffer own = device.allocate(96);
                Buffer other = host.allocate(96);
                Tensor data = own.tensor(0, channelsLast);
                Tensor theirs = other.tensor(0, channelsLast)) {
            data.write(IntStream.range(0, 24).toArray());
            theirs.write(IntStream.range(0, 24).map(i -> 100 * i).toArray());
            cuda.reset();
            Completion end = sumOnHost(theirs);
            staged.allReduce(data, ReduceOp.SUM);

            assertThat(cuda.calls("cuMemcpyAsync")).isEqualTo(2);
            end.await(LONG);
            assertThat(data.toIntArray())
                    .isEqualTo(IntStream.range(0, 24).map(i -> 101 * i).toArray());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void isolatedScopesBytesDoNotStayInTheStagingBuffer(boolean isolated) {
        Scopes scopes = hotbay.service(Scopes.class);
        try (Scope tenant = isolated ? scopes.isolated("tenant") : scopes.named("tenant");
                Tensor data = filled(device.in(tenant), 4096, 1);
                Tensor theirs = filled(host, 4096, 2)) {
            Completion other = sumOnHost(theirs);
            staged.allReduce(data, ReduceOp.SUM);

            // The block is back in the pinned cache, and so still mapped.
            byte[] left = cuda.read(cuda.lastArguments("cuMemcpyAsync")[1], 4096);
            assertThat(left).containsOnly(isolated ? 0 : 3);
            other.await(LONG);
            assertThat(data.toByteArray()).containsOnly(3);
        }
    }

    @Test
    void queuedCallFinishesAfterItsScopeHasClosed() {
        finishesAfter(scope::close);
    }

    @Test
    void queuedCallFinishesWhileItsDriverStopsAndALaterOneIsRefused() {
        Bundle driver = Arrays.stream(hotbay.context().getBundles())
                .filter(bundle -> "dev.hotbay.driver.cuda".equals(bundle.getSymbolicName()))
                .findAny()
                .orElseThrow();
        CompletableFuture<Void> stopped = new CompletableFuture<>();
        DeviceStream other = device.newStream();
        Tensor late = filled(device, 4, 1);
        finishesAfter(() -> {
            Thread.ofPlatform().start(() -> {
                try {
                    driver.stop();
                    stopped.complete(null);
                } catch (BundleException e) {
                    stopped.completeExceptionally(e);
                }
            });
            Retry.within(LONG, () -> assertThat(device.state()).isNotEqualTo(DeviceState.READY));
            assertThatThrownBy(() -> staged.allReduce(late, ReduceOp.SUM, other))
                    .isInstanceOf(DriverGoneException.class);
        });
        stopped.join();
    }

    private void finishesAfter(Runnable event) {
        CompletableFuture<Void> gate = new CompletableFuture<>();
        try (Tensor theirs = filled(host, SEVERAL_BOUNCE_BUFFERS, 2)) {
            Completion end;
            try (DeviceStream stream = device.newStream();
                    Tensor data = filled(device, SEVERAL_BOUNCE_BUFFERS, 1)) {
                stream.enqueueHost(List.of(), gate::join);
                staged.allReduce(data, ReduceOp.SUM, stream);
                end = staged.allReduce(data, ReduceOp.SUM, stream);
            }
            try {
                event.run();
            } finally {
                gate.complete(null);
            }
            sumOnHost(theirs).await(LONG);
            sumOnHost(theirs).await(LONG);
            end.await(LONG);
            assertThat(theirs.toByteArray()).startsWith(6).endsWith(6);
        }
    }

    private Completion sumOnHost(Tensor tensor) {
        try (DeviceStream stream = host.newStream()) {
            return peer.allReduce(tensor, ReduceOp.SUM, stream);
        }
    }

    private Communicator join(Device own, int rank) {
        String name = ProcessHandle.current().pid() + " " + System.identityHashCode(this);
        return hotbay.service(Collectives.class)
                .open(own, Membership.named(name, rank, 2).withTimeout(LONG));
    }

    private static Tensor filled(Device device, int bytes, int value) {
        Tensor tensor = device.allocate(DataType.UINT8, bytes);
        tensor.fill((byte) value);
        return tensor;
    }
}
