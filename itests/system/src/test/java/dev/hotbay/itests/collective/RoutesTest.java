package dev.hotbay.itests.collective;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.Hotbay;
import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Communicator.Route;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.core.Completion;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.emulators.Emulator;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;

/** Which way device tensors travel in a running framework, on emulated CUDA. */
class RoutesTest {
    private Hotbay hotbay;

    @AfterEach
    void stop() {
        hotbay.close();
    }

    @Test
    void vendorsBundleCanLeaveAndReturnWhileStagingFillsIn() throws BundleException {
        start(Map.of());
        Bundle nccl = Arrays.stream(hotbay.context().getBundles())
                .filter(bundle -> "dev.hotbay.collective.nccl".equals(bundle.getSymbolicName()))
                .findAny()
                .orElseThrow();
        Communicator before = sum(8, "cuda:0", "cuda:1");
        assertThat(before.route().transport()).isEqualTo("nccl");

        nccl.stop();
        assertThatThrownBy(before::barrier).isInstanceOf(UnavailableException.class);
        Route staged = sum(8, "cuda:0", "cuda:1").route();
        assertThat(staged.staged()).isTrue();
        assertThat(staged.reason()).contains("no transport for cuda memory is installed");

        nccl.start();
        assertThat(sum(8, "cuda:0", "cuda:1").route().transport()).isEqualTo("nccl");
    }

    @Test
    void hostAndDeviceRanksMixEvenBeyondWhatIsPinned() {
        start(Map.of());
        assertThat(sum((128 << 20) + 8, "cuda:0", "host:0").route().reason()).contains("rank 1 on host");
    }

    @Test
    void groupsOfAStagedCommunicatorTakeTheirOwnBestRoute() {
        start(Map.of());
        List<String> devices = List.of("cuda:0", "cuda:1", "cuda:0", "cuda:0");
        String name = UUID.randomUUID().toString();
        List<CompletableFuture<Route>> routes = IntStream.range(0, 4)
                .mapToObj(rank -> CompletableFuture.supplyAsync(
                        () -> {
                            Device device = hotbay.service(Devices.class).get(devices.get(rank));
                            try (Communicator all = hotbay.service(Collectives.class)
                                            .open(device, Membership.named(name, rank, 4));
                                    Communicator pair = all.split(rank / 2, 0)) {
                                assertThat(all.route().staged()).isTrue();
                                pair.barrier();
                                return pair.route();
                            }
                        },
                        Thread.ofVirtual()::start))
                .toList();
        assertThat(routes).extracting(route -> route.join().transport()).containsExactly("nccl", "nccl", "shm", "shm");
    }

    @Test
    void stagingCanBeForbidden() {
        start(Map.of("collective.fallback", "false"));
        assertThatThrownBy(() -> sum(8, "cuda:0", "cuda:0"))
                .isInstanceOf(CollectiveException.class)
                .hasMessageContainingAll("collective.fallback", "share one device");
    }

    private void start(Map<String, String> settings) {
        Map<String, String> all = new HashMap<>(Emulator.CUDA.settings());
        all.putAll(settings);
        hotbay = Hotbay.start(all);
    }

    /** Forms a pair and checks an all-reduce on it. Gives rank 0's end, which closes with the framework. */
    private Communicator sum(int bytes, String first, String second) {
        String name = UUID.randomUUID().toString();
        CompletableFuture<Communicator> other =
                CompletableFuture.supplyAsync(() -> sum(bytes, second, name, 1), Thread.ofPlatform()::start);
        try {
            return sum(bytes, first, name, 0);
        } finally {
            Completion.of(other).await();
        }
    }

    private Communicator sum(int bytes, String deviceId, String name, int rank) {
        Device device = hotbay.service(Devices.class).get(deviceId);
        Membership membership = Membership.named(name, rank, 2).withTimeout(Duration.ofMinutes(1));
        Communicator pair = hotbay.service(Collectives.class).open(device, membership);
        try (Tensor data = device.allocate(DataType.UINT8, bytes);
                Tensor head = data.slice(0, 0, 4);
                Tensor tail = data.slice(0, bytes - 4, bytes)) {
            data.fill((byte) (rank + 1));
            pair.allReduce(data, ReduceOp.SUM);
            assertThat(head.toByteArray()).containsOnly(3);
            assertThat(tail.toByteArray()).containsOnly(3);
        }
        return pair;
    }
}
