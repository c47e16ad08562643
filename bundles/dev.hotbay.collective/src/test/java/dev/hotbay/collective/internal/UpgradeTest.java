package dev.hotbay.collective.internal;

import static dev.hotbay.collective.ReduceOp.SUM;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.shm.internal.ShmProvider;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.Transport;
import dev.hotbay.collective.spi.TransportHandle;
import dev.hotbay.core.Metric;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.shared.concurrent.Backoff;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.Version;

/** Communicators pass among the revisions of their provider. The first is 1.0.0. */
class UpgradeTest {
    private final Revision first = new Revision();
    private final Ranks ranks = new Ranks(Map.of(), first);

    @AfterEach
    void close() throws Exception {
        ranks.close();
    }

    @Test
    void highestVersionThatWorksServesWhateverTheOrderOfArrival() {
        List<Communicator> pair = ranks.form(2);
        Revision broken = new Revision();
        broken.obstacle = "Its library is missing.";
        add(broken, "4.0.0");
        Revision third = add(new Revision(), "3.0.0");
        Revision second = add(new Revision(), "2.0.0");
        assertThat(List.of(broken.takenOver.get(), third.takenOver.get(), second.takenOver.get()))
                .containsExactly(0, 2, 0);
        assertThat(status())
                .contains("3.0.0 is serving", "4.0.0 was refused. Its library is missing.", "2.0.0 is on standby");
        sums(pair);

        ranks.collectives.removeProvider(third);
        assertThat(second.takenOver).hasValue(2);
        sums(pair);

        broken.obstacle = null;
        ranks.collectives.rescan();
        assertThat(broken.takenOver).hasValue(2);
        sums(pair);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void linesRotateUnlessARankIsOfRelease100AndAnUpgradeKeepsTheLayout(boolean mixed) {
        first.rankOfRelease100 = mixed ? 1 : -1;
        List<Communicator> pair = ranks.form(2);
        sums(pair);
        Revision second = add(new Revision(), "2.0.0");
        assertThat(second.lastHandle.<Boolean>get("rotates")).isEqualTo(!mixed);
        for (int step = 0; step < 20; step++) {
            sums(pair);
        }
    }

    @Test
    void callThatWaitsForItsPeerOutlastsItsRevisionAndDoesNotHoldTheUpgradeUp() {
        List<Communicator> pair = ranks.form(2);
        Tensor data = ranks.ints(1);
        CompletableFuture<?> waiting = untilItWaits("PeerWait", () -> {
            pair.getFirst().allReduce(data, SUM);
            return data;
        });

        replaceFirst();

        assertThat(waiting).isNotDone();
        pair.getLast().allReduce(ranks.ints(2), SUM);
        Ranks.result(waiting);
        assertThat(data.toIntArray()).containsExactly(3);
        sums(pair);
    }

    @Test
    void abortInTheNewRevisionEndsACallInTheOld() {
        Communicator lonely = ranks.form(2).getFirst();
        CompletableFuture<?> waiting = untilItWaits("PeerWait", () -> {
            lonely.barrier();
            return lonely;
        });
        replaceFirst();
        lonely.abort();
        assertThatThrownBy(() -> Ranks.result(waiting)).hasMessageContaining("aborted");
    }

    @Test
    void communicatorThatIsStillFormingPassesToTheNewRevision() {
        String name = UUID.randomUUID().toString();
        CompletableFuture<Communicator> early = untilItWaits("FolderRendezvous", () -> ranks.open(name, 0, 2));
        Revision second = replaceFirst();
        Communicator late = ranks.open(name, 1, 2);
        sums(List.of(Ranks.result(early), late));
        assertThat(second.takenOver).hasValue(1);
    }

    @Test
    void sharedBuffersAndGroupsStayInStepWhenOnlyOneRankUpgrades() throws Exception {
        try (Ranks other = new Ranks()) {
            String name = UUID.randomUUID().toString();
            List<Communicator> pair =
                    Ranks.inThreads(List.of(0, 1), rank -> (rank == 0 ? ranks : other).open(name, rank, 2));
            List<Communicator> groups = Ranks.inThreads(pair, rank -> ranks.own(rank.split(0, 0)));
            int count = 100_000;
            Function<Communicator, Tensor> allocation =
                    rank -> ranks.own(ranks.own(rank.allocate(4L * count)).tensor(DataType.INT32, count));
            List<Tensor> before = Ranks.inThreads(pair, allocation);

            assertThat(replaceFirst().takenOver).hasValue(2);

            for (List<Tensor> shared : List.of(before, Ranks.inThreads(pair, allocation))) {
                Ranks.all(pair, rank -> {
                    Tensor data = shared.get(rank.rank());
                    data.fill((byte) 1);
                    rank.allReduce(data, SUM);
                    assertThat(data.toIntArray()).containsOnly(0x02020202);
                });
            }
            Ranks.all(groups, group -> group.barrier());
            groups.forEach(Communicator::close);
        }
    }

    @Test
    void communicatorsThatCannotPassStayWithTheirRevisionAndStopWithIt() {
        List<Communicator> pair = ranks.form(2);
        Revision otherFormat = new Revision();
        otherFormat.format = "shm/99";
        assertThat(logOf(() -> add(otherFormat, "2.0.0"))).contains("2 communicators will stop", "shm/99");
        assertThat(status()).contains("2.0.0 is serving", "Removing revision 1.0.0 would stop 2 communicators.");
        sums(pair);

        assertThat(logOf(() -> ranks.collectives.removeProvider(first)))
                .contains("shm transport 1.0.0 has stopped, and 2 communicators with it");
        assertThatThrownBy(pair.getFirst()::barrier).isInstanceOf(UnavailableException.class);
        sums(ranks.form(2));
    }

    @Test
    void transportWithoutTheAbilityStopsAndSaysSo() throws Exception {
        Imitation old = Imitation.ofLibrary(_ -> true);
        try (Ranks own = new Ranks(Map.of(), old)) {
            Communicator rank = own.form(2).getFirst();
            own.collectives.addProvider(Imitation.ofLibrary(_ -> true), new Version(2, 0, 0));
            assertThat(old.open).hasValue(2);
            assertThat(logOf(() -> own.collectives.removeProvider(old)))
                    .contains("has stopped", "cannot hand communicators over");
            assertThat(old.open).hasValue(0);
            assertThatThrownBy(rank::barrier).isInstanceOf(UnavailableException.class);
        }
    }

    @Test
    void countersOutlastAnUpgrade() {
        List<Communicator> pair = ranks.form(2);
        sums(pair);
        replaceFirst();
        Ranks.all(
                pair,
                rank -> rank.allReduce(ranks.ints(1, 2), SUM, ranks.own(ranks.device.newStream()))
                        .await());
        pair.getFirst().abort();
        pair.getFirst().abort();
        assertThatThrownBy(pair.getFirst()::barrier).isInstanceOf(CollectiveException.class);

        assertThat(ranks.collectives.metrics())
                .contains(
                        new Metric("hotbay.collective.calls", Map.of("transport", "shm"), true, 4),
                        new Metric("hotbay.collective.bytes", Map.of("transport", "shm"), true, 24),
                        new Metric("hotbay.fallbacks", Map.of("what", "collective.staged"), true, 0),
                        new Metric("hotbay.failures", Map.of("what", "collective", "device", "host:0"), true, 1));
    }

    private Revision add(Revision revision, String version) {
        ranks.collectives.addProvider(revision, Version.parseVersion(version));
        return revision;
    }

    private Revision replaceFirst() {
        Revision second = add(new Revision(), "2.0.0");
        ranks.collectives.removeProvider(first);
        return second;
    }

    private String status() {
        return ranks.collectives.status().getFirst().detail();
    }

    private void sums(List<Communicator> pair) {
        Ranks.all(pair, rank -> {
            Tensor data = ranks.ints(rank.rank() + 1);
            rank.allReduce(data, SUM);
            assertThat(data.toIntArray()).containsExactly(3);
        });
    }

    /** Starts work on another thread, and returns once that is inside a class of this name. */
    private static <T> CompletableFuture<T> untilItWaits(String className, Supplier<T> work) {
        CompletableFuture<Thread> thread = new CompletableFuture<>();
        CompletableFuture<T> result = Ranks.start(() -> {
            thread.complete(Thread.currentThread());
            return work.get();
        });
        assertThat(Backoff.SLEEPING.until(
                        () -> Arrays.stream(thread.join().getStackTrace())
                                .anyMatch(frame -> frame.getClassName().endsWith(className)),
                        Ranks.TIMEOUT))
                .isTrue();
        return result;
    }

    private static String logOf(Runnable action) {
        PrintStream original = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            action.run();
        } finally {
            System.setErr(original);
        }
        return log.toString(UTF_8);
    }

    /** Shared memory, which counts what it takes over. */
    private static final class Revision implements CollectiveProvider {
        final AtomicInteger takenOver = new AtomicInteger();
        volatile String obstacle;
        volatile String format = "shm/1";
        volatile int rankOfRelease100 = -1;
        volatile TransportHandle lastHandle;
        private final ShmProvider shm = new ShmProvider(Map.of());

        @Override
        public String name() {
            return shm.name();
        }

        @Override
        public Reach reach() {
            return shm.reach();
        }

        @Override
        public String deviceKind() {
            return shm.deviceKind();
        }

        @Override
        public Optional<String> whyUnavailable() {
            return Optional.ofNullable(obstacle);
        }

        @Override
        public Transport connect(Roster roster) {
            // That release says nothing of rotating lines.
            return shm.connect((Roster) Proxy.newProxyInstance(
                    Roster.class.getClassLoader(),
                    new Class<?>[] {Roster.class},
                    (_, method, arguments) -> method.getName().equals("exchange") && roster.rank() == rankOfRelease100
                            ? roster.exchange(((String) arguments[0]).replace(" rotates", ""))
                            : method.invoke(roster, arguments)));
        }

        @Override
        public Optional<Transport> takeOver(TransportHandle handle) {
            Optional<Transport> transport = shm.takeOver(handle.requireFormat(format));
            lastHandle = handle;
            takenOver.incrementAndGet();
            return transport;
        }
    }
}
