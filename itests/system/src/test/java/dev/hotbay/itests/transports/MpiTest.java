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

/** Real jobs under both launchers. {@link MpiRank} holds the assertions of each rank. */
@ParameterizedClass
@EnumSource(Launcher.class)
class MpiTest {
    @Parameter
    Launcher launcher;

    @Test
    void mpirunRunsASourceFileOnFourRanks() {
        String out = launcher.onOneHost(4, sumOfRanks()).run().succeeds().out();

        assertThat(out.lines())
                .containsExactlyInAnyOrderElementsOf(Stream.of("shm", "mpi")
                        .flatMap(transport ->
                                IntStream.range(0, 4).mapToObj(rank -> "rank " + rank + " has 10 by " + transport))
                        .toList());
    }

    @Test
    void aRankThatFailsEndsTheJobLongBeforeTheTimeOut() {
        Command.Result result = launcher.onOneHost(2, sumOfRanks("give up")).run();

        assertThat(result.status()).isNotZero();
        assertThat(result.err()).contains("Rank 1 gives up.");
    }

    @Test
    void passesTheConformanceKitAndGivesRightResults() {
        Support.emulating(Emulator.CUDA);
        String out = launcher.onOneHost(3, Support.java(MpiRank.class, "results", launcher.product()))
                .run()
                .succeeds()
                .out();

        assertThat(out)
                .contains("rank 0 passed", "rank 1 passed", "rank 2 passed", "finalised on the main thread")
                .doesNotContain("another thread");
    }

    @Test
    void aTimeOutOrInterruptFailsTheCallKeepsItsMemoryAndDisablesMpi(@TempDir Path folder) {
        // The job then exits without finalising MPI, which each launcher reports in its own way.
        Command.Result result = launcher.onOneHost(2, Support.java(MpiRank.class, "time-out", folder))
                .run();

        assertThat(result.out()).as("%s", result).contains("rank 0 passed", "rank 1 passed");
    }

    @Test
    void ranksOnTwoHostsMeetByNameAndHearOfAnAbort(@TempDir Path folder) {
        Support.skipUnless(Support.mayCreateNamespaces(), "Two hosts need the right to create network namespaces.");
        Command.Result result = launcher.onTwoHosts(Support.java(MpiRank.class, "abort", folder))
                .run();

        assertThat(result.out()).as("%s", result).contains("rank 0 passed", "rank 1 passed");
    }

    @Test
    void betweenTwoHostsTheBytesCrossTheLink() {
        Support.skipUnless(Support.mayCreateNamespaces(), "Two hosts need the right to create network namespaces.");
        long bytes = 8 << 20;
        String out = launcher.onTwoHosts(Support.java(MpiRank.class, "hosts", bytes))
                .run()
                .succeeds()
                .out();

        assertThat(out).contains("rank 0 passed on first", "rank 1 passed on second");
        String[] link = out.lines().toList().getLast().split(" ");
        assertThat(Long.parseLong(link[2])).as("bytes received").isBetween(bytes, 2 * bytes);
        assertThat(Long.parseLong(link[4])).as("bytes sent").isBetween(bytes, 2 * bytes);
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

    private static List<Object> sumOfRanks(String... arguments) {
        List<Object> words =
                new ArrayList<>(List.of(Command.ROOT.resolve("hotbay"), "run", Support.resource("SumOfRanks.java")));
        words.addAll(List.of(arguments));
        return words;
    }
}
