package dev.hotbay.itests.transports;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.emulators.Emulator;
import dev.hotbay.itests.Command;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Real jobs under both launchers. {@link MpiRank} holds the assertions of each rank, many to a job, as starting costs most. */
@ParameterizedClass
@EnumSource(Launcher.class)
class MpiTest {
    @Parameter
    Launcher launcher;

    @Test
    void mpirunRunsASourceFileOnEachTransport() {
        List<Object> options = new ArrayList<>();
        Support.emulating(Emulator.CUDA).forEach((key, value) -> options.addAll(List.of("--set", key + "=" + value)));
        String out = sumOfRanks(options).run().succeeds().out();
        assertThat(out.lines())
                .containsExactlyInAnyOrderElementsOf(Stream.of("shm", "mpi", "nccl")
                        .flatMap(transport ->
                                IntStream.range(0, 2).mapToObj(rank -> "rank " + rank + " has 3 by " + transport))
                        .toList());
    }

    @Test
    void aRankThatFailsEndsTheJobLongBeforeTheTimeOut() {
        Command.Result result = sumOfRanks(List.of(), "give up").run();
        assertThat(result.status()).isNotZero();
        assertThat(result.err()).contains("Rank 1 gives up.");
    }

    @Test
    void passesTheConformanceKitSplitsUpgradesAndGivesRightResults() {
        String out = launcher.onTwoHostsIfPossible(Support.java(MpiRank.class, "results", launcher.product()))
                .run()
                .succeeds()
                .out();
        assertThat(out)
                .contains("rank 0 passed", "rank 1 passed", "rank 2 passed", "finalised on the main thread")
                .doesNotContain("another thread");
        Support.skipUnless(Support.mayCreateNamespaces(), "Two hosts need the right to create network namespaces.");
        assertThat(out).contains("rank 1 passed on first", "rank 2 passed on second", "the bytes crossed the link");
    }

    @Test
    void aTimeOutAnInterruptOrAPeersAbortFailsTheCallKeepsItsMemoryAndDisablesMpi(@TempDir Path folder) {
        Command.Result result = launcher.onTwoHostsIfPossible(Support.java(MpiRank.class, "failures", folder))
                .run();
        assertThat(result.out()).as("%s", result).contains("rank 0 passed", "rank 1 passed", "rank 2 passed");
    }

    @Test
    @EnabledIfEnvironmentVariable(
            named = "HOTBAY_TEST_FULL",
            matches = "1",
            disabledReason = "It needs 5 GiB of memory.")
    void countsPastTwoToTheThirtyFirstArriveWhole() {
        String out = launcher.onOneHost(2, Support.java(MpiRank.class, "huge"))
                .run()
                .succeeds()
                .out();

        assertThat(out).contains("rank 0 passed", "rank 1 passed");
    }

    private Command sumOfRanks(List<Object> options, String... arguments) {
        List<Object> words = new ArrayList<>(List.of(Command.ROOT.resolve("hotbay"), "run"));
        words.addAll(options);
        words.add(Support.resource("SumOfRanks.java"));
        words.addAll(List.of(arguments));
        // These JVMs end before an optimising compiler could pay for itself.
        return launcher.onOneHost(2, words).env("HOTBAY_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
    }
}
