package dev.hotbay.collective.internal;

import static dev.hotbay.collective.Communicator.NO_COLOR;
import static dev.hotbay.collective.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.shm.internal.ShmProvider;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.osgi.framework.Version;

/** Sub-groups. The imitations use nothing of the SPI that release 1.0.0 lacked. */
class SplitTest {
    private Ranks ranks = new Ranks();

    static Stream<CollectiveProvider> providers() {
        return Stream.of(new ShmProvider(Map.of()), Imitation.ofLibrary(_ -> true), Imitation.ofVendor(_ -> true));
    }

    @AfterEach
    void close() throws Exception {
        ranks.close();
    }

    @ParameterizedTest
    @MethodSource("providers")
    void groupsHaveTheRanksOfTheirColorInTheOrderOfTheirKeys(CollectiveProvider provider) throws Exception {
        use(provider);
        List<Communicator> world = ranks.form(5);
        Random random = new Random(1);
        for (int round = 0; round < 6; round++) {
            int[] colors = random.ints(5, NO_COLOR, 2)
                    .map(c -> c == 1 ? Integer.MAX_VALUE : c)
                    .toArray();
            int[] keys = random.ints(5, -1, 2).map(k -> k * Integer.MAX_VALUE).toArray();
            Ranks.all(world, rank -> {
                int color = colors[rank.rank()];
                try (Communicator group = rank.split(color, keys[rank.rank()])) {
                    if (color == NO_COLOR) {
                        assertThat(group).isNull();
                        return;
                    }
                    assertThat(gather(group, rank.rank()))
                            .containsExactlyElementsOf(IntStream.range(0, 5)
                                    .filter(peer -> colors[peer] == color)
                                    .boxed()
                                    .sorted(Comparator.comparing(peer -> keys[peer]))
                                    .toList());
                }
            });
        }
    }

    @ParameterizedTest
    @MethodSource("providers")
    void parentAndGroupsWorkAtOnceAndCloseInEitherOrder(CollectiveProvider provider) throws Exception {
        use(provider);
        Ranks.all(ranks.form(4), world -> {
            int own = world.rank();
            Communicator three = world.split(own == 0 ? 0 : 1, -own);
            Communicator two = three.split(own == 2 ? NO_COLOR : 7, 0);
            CompletableFuture<?> beside = Ranks.start(() -> sums(world, 1, 4));
            sums(three, own, own == 0 ? 0 : 6);
            Ranks.result(beside);
            (own % 2 == 0 ? world : three).close();
            if (two != null) {
                assertThat(gather(two, own)).isEqualTo(own == 0 ? List.of(0) : List.of(3, 1));
                two.close();
            }
            three.close();
            world.close();
            assertThatIllegalStateException().isThrownBy(() -> world.split(0, 0));
        });
        if (provider instanceof Imitation imitation) {
            ranks.collectives.stop();
            assertThat(imitation.open).hasValue(0);
        }
    }

    @Test
    void splitComesAfterQueuedCallsAndPassesOnTheTimeOut() {
        List<Communicator> groups = Ranks.inThreads(ranks.form(2), world -> {
            Tensor data = ranks.ints(1);
            DeviceStream stream = ranks.own(ranks.device.newStream());
            world.allReduce(data, SUM, stream);
            Communicator group = world.split(0, 0);
            assertThat(data.toIntArray()).containsExactly(2);
            return ranks.own(group);
        });
        Communicator alone = ranks.own(ranks.collectives.open(ranks.device, Membership.world()));
        assertThat(ranks.own(alone.split(3, 3)).size()).isOne();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> groups.getFirst().split(-2, 0))
                .withMessageContaining("NO_COLOR");

        Ranks.all(groups, group -> group.setTimeout(Duration.ofSeconds(1)));
        List<Communicator> inner = Ranks.inThreads(groups, group -> ranks.own(group.split(0, 0)));
        assertThatThrownBy(inner.getFirst()::barrier)
                .isInstanceOf(WaitTimeoutException.class)
                .hasMessageContaining("1000 ms");
        Ranks.all(groups, Communicator::barrier);
    }

    @Test
    void groupThatCannotFormFailsOnItsRanksAloneAndLeavesTheParentUsable() throws Exception {
        Imitation library = Imitation.ofLibrary(_ -> true);
        use(library);
        List<Communicator> world = ranks.form(5);
        library.onConnect = roster -> {
            if (roster.size() == 3 && roster.rank() == 1) {
                throw new CollectiveException("No room.");
            }
        };

        List<Throwable> failures = Ranks.failures(world, rank -> {
            try (Communicator group = rank.split(rank.rank() % 2, 0)) {
                group.barrier();
            }
        });

        assertThat(failures.get(1)).isNull();
        assertThat(failures.get(3)).isNull();
        Stream.of(0, 2, 4).forEach(rank -> assertThat(failures.get(rank)).hasMessageContaining("No room."));
        assertThat(library.open).hasValue(5);
        Ranks.all(world, rank -> sums(rank, 1, 5));
    }

    @Test
    void rankThatMakesAnotherCallIsADisagreement() {
        assertThat(Ranks.failures(ranks.form(2), rank -> {
                    if (rank.rank() == 0) {
                        rank.split(0, 0);
                    } else {
                        rank.barrier();
                    }
                }))
                .allSatisfy(failure -> assertThat(failure).hasMessageContaining("disagree"));
    }

    @Test
    void worldTransportThatCannotSplitCarriesTheGroupsOfItsWorld() {
        WorldImitation mpi = new WorldImitation(4);
        Ranks.inThreads(List.of(0, 1, 2, 3), own -> {
            var collectives = new CollectivesComponent(
                    Map.of(), Map.of("OMPI_COMM_WORLD_RANK", "" + own, "OMPI_COMM_WORLD_SIZE", "4"));
            collectives.addProvider(mpi, Version.emptyVersion);
            try (Communicator world = collectives.world(ranks.device);
                    Communicator group = world.split(own == 1 ? NO_COLOR : 0, -own)) {
                if (group != null) {
                    assertThat(gather(group, own)).containsExactly(3, 2, 0);
                    movesData(group);
                    assertThatThrownBy(() -> group.split(0, 0)).hasMessageContaining("split only the whole world");
                    sums(group, own, 5);
                }
                sums(world, own, 6);
            }
            return own;
        });
    }

    private void movesData(Communicator trio) {
        int rank = trio.rank();
        Tensor all = ranks.ints(10 * rank, 10 * rank + 1, 10 * rank + 2);
        trio.allToAll(all, all);
        assertThat(all.toIntArray()).containsExactly(rank, 10 + rank, 20 + rank);
        Tensor part = ranks.ints(-1);
        trio.scatter(all, part, 1);
        assertThat(part.toIntArray()).containsExactly(10 * rank + 1);
        trio.gather(part, all, 2);
        trio.broadcast(all, 2);
        assertThat(all.toIntArray()).containsExactly(1, 11, 21);
        trio.barrier();
    }

    private List<Integer> gather(Communicator group, int own) {
        Tensor all = ranks.ints(new int[group.size()]);
        group.allGather(ranks.ints(own), all);
        return IntStream.of(all.toIntArray()).boxed().toList();
    }

    private Communicator sums(Communicator group, int own, int expected) {
        for (int i = 0; i < 20; i++) {
            Tensor data = ranks.ints(own);
            group.allReduce(data, SUM);
            assertThat(data.toIntArray()).containsExactly(expected);
        }
        return group;
    }

    private void use(CollectiveProvider provider) throws Exception {
        ranks.close();
        ranks = new Ranks(Map.of(), provider);
    }
}
