package dev.hotbay.collective.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.shm.internal.ShmProvider;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What needs ranks in processes of their own. {@code HOTBAY_TEST_FULL=1} kills 50 times. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ProcessTest {
    private static final int KILLS = System.getenv("HOTBAY_TEST_FULL") == null ? 3 : 50;
    private static final String FOREVER = "" + Long.MAX_VALUE;

    private final List<Process> started = new ArrayList<>();
    private final Random random = new Random(1);
    private final String name = UUID.randomUUID().toString();
    private Path folder;

    @BeforeEach
    void makeFolder() throws IOException {
        folder = Files.createTempDirectory(Path.of("/dev/shm"), "hotbay-test");
    }

    @AfterEach
    void endProcessesAndFindNothingLeft() throws Exception {
        for (Process process : started) {
            process.destroyForcibly().waitFor();
        }
        assertThat(folder).isEmptyDirectory();
        Files.delete(folder);
    }

    @Test
    void killedRankIsNamedOnAllOthersWhoThenRegroup() throws Exception {
        Duration slowest = Duration.ZERO;
        for (int kill = 0; kill < KILLS; kill++) {
            try (Ranks ranks = new Ranks(Map.of(), new ShmProvider(Map.of("folder", folder)))) {
                int victim = (kill + 2) % 3;
                Process process = start(List.of(), List.of(), name, "3", "" + victim, FOREVER);
                AtomicLong rounds = new AtomicLong();
                var survivors = Stream.of((victim + 1) % 3, (victim + 2) % 3)
                        .map(number -> Ranks.start(() -> {
                            AtomicLong own = number == (victim + 1) % 3 ? rounds : new AtomicLong();
                            try (Communicator rank = ranks.open(name, number, 3)) {
                                return catchThrowable(() -> RankProcess.allReduce(ranks, rank, Long.MAX_VALUE, own));
                            }
                        }))
                        .toList();
                int moment = 1 + random.nextInt(30);
                while (rounds.get() < moment && !survivors.getFirst().isDone()) {
                    LockSupport.parkNanos(random.nextInt(1_000_000));
                }
                long killedAt = System.nanoTime();
                process.destroyForcibly();
                for (var survivor : survivors) {
                    assertThat(Ranks.result(survivor))
                            .hasMessageContaining("rank " + victim + " died")
                            .isInstanceOfSatisfying(
                                    CollectiveException.class,
                                    e -> assertThat(e.lostRank()).hasValue(victim));
                }
                slowest = Collections.max(List.of(slowest, Duration.ofNanos(System.nanoTime() - killedAt)));
                Ranks.all(ranks.form(2), rank -> RankProcess.allReduce(ranks, rank, 3, new AtomicLong()));
            }
        }
        System.out.println("The slowest of " + KILLS + " deaths was reported after " + slowest.toMillis() + " ms.");
    }

    @Test
    void killingAllRanksLeavesNothingAndTheJobCanRestart() throws Exception {
        for (int restart = 0; restart < Math.min(KILLS, 10); restart++) {
            Process process = start(List.of(), List.of(), name, "2", "0,1", FOREVER);
            assertThat(process.inputReader().lines().anyMatch(line -> line.startsWith("formed")))
                    .isTrue();
            process.destroyForcibly().waitFor();
            assertThat(folder).isEmptyDirectory();
        }
    }

    @Test
    void withoutTheVectorModuleTheScalarTwinServesWithANotice() throws Exception {
        assertThat(output(0, List.of(), List.of(), name, "2", "0,1", "6"))
                .contains("vectorized=false", "WARN", "--add-modules jdk.incubator.vector");
        assertThat(output(1, List.of(), List.of("-Dfallback=false"), name, "2", "0,1", "6"))
                .contains("collective.fallback is false");
    }

    @Test
    void worksInAContainersSharedMemoryAndSaysWhenThatIsTooSmall() throws Exception {
        assertThat(output(
                        0,
                        withSharedMemoryOf("64m"),
                        List.of(),
                        name,
                        "16",
                        "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
                        "3"))
                .contains("formed");
        assertThat(output(1, withSharedMemoryOf("256k"), List.of(), name, "2", "0,1", "1"))
                .containsPattern("needs \\d{7} bytes in .*, which has 262144 bytes free");
    }

    @Test
    void ranksWithProcessIdsOfTheirOwnShareMemoryToo() throws Exception {
        List<String> apart = namespaces("--pid", "--fork", "--kill-child", "--mount-proc");
        Process other = start(apart, List.of(), name, "2", "1", "6");
        try (Ranks ranks = new Ranks(Map.of(), new ShmProvider(Map.of("folder", folder)))) {
            RankProcess.allReduce(ranks, ranks.open(name, 0, 2), 6, new AtomicLong());
        }
        assertThat(other.waitFor()).isZero();
    }

    @Test
    void passingShortageOfFileDescriptorsLeavesNothingBroken() throws Exception {
        Process process = start(
                List.of("sh", "-c", "ulimit -n 256 && exec \"$@\"", "sh"), List.of(), DescriptorShortage.class, name);
        String text = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(text).isZero();
    }

    private List<String> withSharedMemoryOf(String size) throws Exception {
        String script = "mount -t tmpfs -o size=$0 tmpfs \"$1\" && shift && exec \"$@\"";
        return namespaces("--mount", "sh", "-c", script, size, folder.toString());
    }

    private static List<String> namespaces(String... options) throws Exception {
        List<String> prefix = new ArrayList<>(List.of("unshare"));
        prefix.addAll(List.of(options));
        Process trial = new ProcessBuilder(
                        Stream.concat(prefix.stream(), Stream.of("true")).toList())
                .start();
        assumeTrue(trial.waitFor() == 0, "This user has no right to create namespaces.");
        return prefix;
    }

    private String output(int status, List<String> prefix, List<String> options, String... arguments) throws Exception {
        Process process = start(prefix, options, arguments);
        String text = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(text).isEqualTo(status);
        return text;
    }

    /** Without the vector module, so these ranks also show that both kinds of kernel agree. */
    private Process start(List<String> prefix, List<String> options, String... arguments) throws IOException {
        return start(prefix, options, RankProcess.class, arguments);
    }

    private Process start(List<String> prefix, List<String> options, Class<?> main, String... arguments)
            throws IOException {
        List<String> command = new ArrayList<>(prefix);
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of(
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData"));
        command.addAll(options);
        command.addAll(List.of("-Dfolder=" + folder, "-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(arguments));
        started.add(new ProcessBuilder(command).redirectErrorStream(true).start());
        return started.getLast();
    }
}
