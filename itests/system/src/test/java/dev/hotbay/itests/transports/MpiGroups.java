package dev.hotbay.itests.transports;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.itests.Upgrade;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.osgi.framework.Bundle;
import org.osgi.framework.wiring.BundleWiring;

/** One rank's part in the groups of three ranks under MPI, of which rank 2 is on a second host if there is one. */
record MpiGroups(Hotbay hotbay) {
    private static final Path LINK = Path.of("/sys/class/net/wire/statistics");

    void sendOverTheLink() throws IOException {
        int bytes = 8 << 20;
        try (Communicator world = world(Membership.world());
                Communicator pair = world.split(world.rank() == 1 ? Communicator.NO_COLOR : 0, 0)) {
            if (pair == null) {
                return;
            }
            try (Tensor data = Support.ints(
                    pair.device(),
                    IntStream.range(0, bytes / 4).map(i -> i + pair.rank()).toArray())) {
                long received = onLink("rx_bytes");
                long sent = onLink("tx_bytes");
                pair.barrier();
                pair.allReduce(data, ReduceOp.SUM);
                pair.barrier();
                assertThat(data.toIntArray())
                        .isEqualTo(IntStream.range(0, bytes / 4)
                                .map(i -> 2 * i + 1)
                                .toArray());
                if (Files.exists(LINK)) {
                    assertThat(onLink("rx_bytes") - received).isBetween((long) bytes, 2L * bytes);
                    assertThat(onLink("tx_bytes") - sent).isBetween((long) bytes, 2L * bytes);
                    System.out.println("the bytes crossed the link");
                }
            }
        }
    }

    void splitAndUpgrade() throws Exception {
        try (Communicator world = world(Membership.world());
                Communicator machine = world.split(world.rank() / 2, 0)) {
            assertThat(world.route().transport()).isEqualTo(Files.exists(LINK) ? "mpi" : "shm");
            assertThat(machine.route().transport()).isEqualTo(world.rank() < 2 ? "shm" : "local");
            assertThat(members(machine, world.rank())).isEqualTo(world.rank() < 2 ? new int[] {0, 1} : new int[] {2});
        }
        Communicator world = world(Membership.world().withTransport("mpi"));
        int own = world.rank();
        Communicator reversed = world.split(0, -own);
        WeakReference<ClassLoader> retired = new WeakReference<>(null);
        for (int turn = 0; turn < 3; turn++) {
            // The world's call waits for the other ranks', which come only after the upgrade and another split.
            CompletableFuture<int[]> beside = CompletableFuture.completedFuture(null);
            if (turn == own) {
                beside = CompletableFuture.supplyAsync(() -> members(world, own), Thread.ofVirtual()::start);
                retired = upgrade();
            }
            try (Communicator ends = reversed.split(own == 1 ? Communicator.NO_COLOR : 0, 0)) {
                if (ends != null) {
                    assertThat(ends.route().transport()).isEqualTo("mpi");
                    assertThat(members(ends, own)).containsExactly(2, 0);
                }
            }
            assertThat(turn == own ? beside.join() : members(world, own)).containsExactly(0, 1, 2);
        }
        world.close();
        assertThat(members(reversed, own)).containsExactly(2, 1, 0);
        WeakReference<ClassLoader> old = retired;
        Support.eventually(() -> {
            System.gc();
            assertThat(old.get()).as("the old revision's class loader").isNull();
        });
        reversed.close();
    }

    private WeakReference<ClassLoader> upgrade() throws Exception {
        Bundle old = Upgrade.find(hotbay, "collective.mpi");
        var loader = new WeakReference<>(old.adapt(BundleWiring.class).getClassLoader());
        Upgrade.replace(hotbay, old);
        Upgrade.refresh(hotbay, old);
        return loader;
    }

    private Communicator world(Membership membership) {
        Device host = hotbay.service(Devices.class).get("host:0");
        return hotbay.service(Collectives.class).open(host, membership);
    }

    private static int[] members(Communicator group, int own) {
        try (Tensor mine = Support.ints(group.device(), own);
                Tensor all = Support.ints(group.device(), new int[group.size()])) {
            group.allGather(mine, all);
            return all.toIntArray();
        }
    }

    private static long onLink(String counter) throws IOException {
        return Files.exists(LINK)
                ? Long.parseLong(Files.readString(LINK.resolve(counter)).strip())
                : 0;
    }
}
