package dev.hotbay.collective.internal.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.internal.bootstrap.TransportSelector.Selection;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.CollectiveProvider.Reach;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.Transport;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TransportSelectorTest {
    private static final List<CollectiveProvider> PROVIDERS = List.of(
            new Named("nccl", Reach.NETWORK, "cuda"),
            new Named("mpi", Reach.MPI_WORLD, "host"),
            new Named("shm", Reach.MACHINE, "host"));

    /** A rank is its machine, its device, and the providers that it lacks. */
    @ParameterizedTest
    @CsvSource({
        "a host:0, a host:0, shm, false, one machine",
        "a host:0, b host:0, mpi, false, several machines",
        "a host:0, a host:0 shm, mpi, true, shm cannot serve rank 1: absent",
        "a cuda:0, a cuda:1, nccl, false, a device of its own",
        "a cuda:0, b cuda:0, nccl, false, a device of its own",
        "a cuda:0, a cuda:0, shm, true, ranks 0 and 1 share one device",
        "a cuda:0, b cuda:0 nccl, mpi, true, nccl cannot serve rank 1: absent",
        "a cuda:0, a host:0, shm, true, rank 0 is on cuda and rank 1 on host",
        "a rocm:0, a rocm:1, shm, true, no transport for rocm memory is installed"
    })
    void takesTheBestPathAndSaysWhy(String first, String second, String transport, boolean fallback, String reason) {
        Selection selection =
                TransportSelector.select(PROVIDERS, List.of(rank(first, "", true), rank(second, "", true)));
        assertThat(selection.provider().name()).isEqualTo(transport);
        assertThat(selection.isFallback()).isEqualTo(fallback);
        assertThat(selection.reason()).contains(reason);
    }

    @Test
    void oneRankCanForbidAFallback() {
        assertRefused(
                rank("a cuda:0", "", true), rank("a cuda:0", "", false), "collective.fallback", "share one device");
    }

    @Test
    void saysWhyEachTransportCannotServe() {
        assertRefused(
                rank("a host:0", "", true),
                rank("b host:0 mpi", "", true),
                "several machines",
                "mpi cannot serve rank 1");
    }

    @Test
    void requiredTransportServesOrFails() {
        RankInfo wantsMpi = rank("a host:0", "mpi", false);
        assertThat(TransportSelector.select(PROVIDERS, List.of(wantsMpi, wantsMpi))
                        .provider()
                        .name())
                .isEqualTo("mpi");
        assertRefused(wantsMpi, rank("a host:0 mpi", "mpi", true), "mpi was asked for", "rank 1: absent");
        assertRefused(wantsMpi, rank("a host:0", "", true), "on mpi", "on any transport");
        assertRefused(rank("a host:0", "gloo", true), rank("a host:0", "gloo", true), "gloo", "not installed");
    }

    private static void assertRefused(RankInfo first, RankInfo second, String... words) {
        assertThatThrownBy(() -> TransportSelector.select(PROVIDERS, List.of(first, second)))
                .isInstanceOf(CollectiveException.class)
                .hasMessageContainingAll(words);
    }

    private static RankInfo rank(String description, String required, boolean mayFallBack) {
        List<String> words = List.of(description.split(" "));
        Map<String, String> providers = new HashMap<>();
        PROVIDERS.forEach(provider -> providers.put(provider.name(), words.contains(provider.name()) ? "absent" : ""));
        String kind = words.get(1).split(":")[0];
        return RankInfo.decode(
                new RankInfo(2, words.get(0), "pids 1", kind, words.get(1), required, mayFallBack, true, providers)
                        .encode());
    }

    private record Named(String name, Reach reach, String deviceKind) implements CollectiveProvider {
        @Override
        public Optional<String> whyUnavailable() {
            throw new AssertionError("A selection follows from what the ranks said alone.");
        }

        @Override
        public Transport connect(Roster roster) {
            throw new AssertionError("Choosing connects nothing.");
        }
    }
}
