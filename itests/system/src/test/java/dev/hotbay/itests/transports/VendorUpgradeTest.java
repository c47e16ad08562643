package dev.hotbay.itests.transports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.Hotbay;
import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.core.Completion;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Live;
import dev.hotbay.itests.Upgrade;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.SynchronousBundleListener;

/** Two ranks with a framework each, so that a vendor's transport upgrades or stops in one of them alone. */
@Timeout(120)
class VendorUpgradeTest {
    private static final Duration LONG = Duration.ofSeconds(60);

    private static List<Hotbay> servers = List.of();

    @BeforeAll
    static void start() {
        Map<String, String> settings = Support.emulating(Emulator.values());
        servers = List.of(Hotbay.start(settings), Hotbay.start(settings));
    }

    @AfterAll
    static void stop() {
        servers.forEach(Hotbay::close);
    }

    @ParameterizedTest
    @EnumSource
    void callsGraphsAndGroupsGoOnWhileEachRankUpgradesInItsOwnTime(Emulator vendor) throws Exception {
        vendor.reset();
        long before = vendor.live(Live.COMMUNICATORS);
        List<Communicator> pair = form(vendor);
        List<Communicator> groups = onBoth(rank -> pair.get(rank).split(0, -rank));
        assertThat(groups.getFirst().route().transport()).isEqualTo(Support.transportOf(vendor));
        try (DeviceStream first = pair.getFirst().device().newStream();
                DeviceStream second = pair.getLast().device().newStream();
                Tensor one = Support.ints(first.device(), 1);
                Tensor two = Support.ints(second.device(), 2)) {
            List<DeviceStream> streams = List.of(first, second);
            List<Tensor> values = List.of(one, two);
            List<Graph> graphs = onBoth(rank -> {
                pair.get(rank).allReduce(values.get(rank), ReduceOp.SUM);
                try (Capture capture = streams.get(rank).beginCapture()) {
                    pair.get(rank).allReduce(values.get(rank), ReduceOp.SUM, streams.get(rank));
                    return capture.end();
                }
            });
            for (int early = 0; early < 2; early++) {
                Completion waiting = graphs.get(early).replay(streams.get(early));
                Hotbay server = servers.get(early);
                Bundle newer = Upgrade.replace(server, transport(server, vendor));
                assertThat(Support.status(server, Support.transportOf(vendor)).detail())
                        .startsWith("Revision " + newer.getVersion() + " is serving.");
                assertThat(waiting.isDone()).isFalse();
                graphs.get(1 - early).replay(streams.get(1 - early)).await(LONG);
                waiting.await(LONG);
                onBoth(rank -> groups.get(rank).allReduce(values.get(rank), ReduceOp.SUM, streams.get(rank)))
                        .forEach(end -> end.await(LONG));
            }
            assertThat(one.toIntArray()).containsExactly(3 << 4);
            graphs.forEach(Graph::close);
        }
        pair.forEach(Communicator::close);
        groups.forEach(Communicator::close);
        Support.eventually(() -> assertThat(vendor.live(Live.COMMUNICATORS)).isEqualTo(before));
        assertThat(vendor.misuse()).isEmpty();
    }

    /** The time-out is ten minutes. One call is on its stream, and the other may still have to connect. */
    @ParameterizedTest
    @EnumSource
    void withNoSuccessorThePeerFailsAtOnce(Emulator vendor) throws Exception {
        vendor.reset();
        List<Communicator> used = form(vendor);
        List<Communicator> unused = form(vendor);
        onBoth(rank -> sum(used.get(rank)));
        Bundle transport = transport(servers.getFirst(), vendor);

        transport.stop();

        try (Communicator connected = used.getLast();
                Communicator connecting = unused.getLast()) {
            for (Communicator peer : List.of(connected, connecting)) {
                assertThatThrownBy(() -> sum(peer))
                        .hasMessageContaining("Rank 0 has left, as its provider")
                        .isInstanceOfSatisfying(
                                CollectiveException.class,
                                failure -> assertThat(failure.lostRank()).hasValue(0));
            }
        } finally {
            transport.start();
        }
    }

    @Test
    void anApplicationThatRestartsBeforeItsTransportInOneRefreshGetsThatTransport() throws Exception {
        Hotbay server = servers.getFirst();
        Bundle nccl = transport(server, Emulator.CUDA);
        Bundle rccl = transport(server, Emulator.ROCM);
        // The order of a refresh is not fixed, so whichever starts first stands for the other's application.
        Map<Emulator, String> routes = new ConcurrentHashMap<>();
        AtomicBoolean first = new AtomicBoolean(true);
        SynchronousBundleListener application = event -> {
            if (event.getType() == BundleEvent.STARTED && first.getAndSet(false)) {
                Emulator late = event.getBundle().equals(nccl) ? Emulator.ROCM : Emulator.CUDA;
                routes.put(late, routeOn(server, late));
            }
        };
        server.context().addBundleListener(application);
        Upgrade.refresh(server, nccl, rccl);
        server.context().removeBundleListener(application);
        assertThat(routes)
                .hasSize(1)
                .allSatisfy((late, route) -> assertThat(route).isEqualTo(Support.transportOf(late)));

        nccl.stop();
        try {
            Upgrade.refresh(server, nccl);
            assertThat(routeOn(server, Emulator.CUDA))
                    .as("after a deliberate stop")
                    .isNotEqualTo("nccl");
        } finally {
            nccl.start();
        }
    }

    private static String routeOn(Hotbay server, Emulator vendor) {
        try (Communicator alone = server.service(Collectives.class)
                .open(
                        server.service(Devices.class).get(vendor.kind() + ":0"),
                        Membership.named(UUID.randomUUID().toString(), 0, 1))) {
            return alone.route().transport();
        }
    }

    private static Communicator sum(Communicator rank) {
        try (Tensor value = Support.ints(rank.device(), 1)) {
            rank.allReduce(value, ReduceOp.SUM);
            return rank;
        }
    }

    private static Bundle transport(Hotbay server, Emulator vendor) {
        return Upgrade.find(server, "collective." + Support.transportOf(vendor));
    }

    private static List<Communicator> form(Emulator vendor) {
        String name = UUID.randomUUID().toString();
        return onBoth(rank -> servers.get(rank)
                .service(Collectives.class)
                .open(
                        servers.get(rank).service(Devices.class).get(vendor.kind() + ":" + rank),
                        Membership.named(name, rank, 2)));
    }

    private static <T> List<T> onBoth(IntFunction<T> part) {
        List<CompletableFuture<T>> parts = IntStream.range(0, 2)
                .mapToObj(rank -> CompletableFuture.supplyAsync(() -> part.apply(rank), Thread.ofPlatform()::start))
                .toList();
        parts.forEach(running -> Completion.of(running).await(LONG));
        return parts.stream().map(CompletableFuture::join).toList();
    }
}
