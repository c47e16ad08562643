package dev.hotbay.collective.internal.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.internal.CollectivesComponent;
import dev.hotbay.collective.internal.Ranks;
import dev.hotbay.collective.shm.internal.ShmProvider;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Tensor;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.osgi.framework.Version;

class RendezvousTest {
    @TempDir
    Path parent;

    @Test
    void carriesAnyTextRoundAfterRoundAndLeavesNothing() throws IOException {
        List<String> texts = List.of("", "two\nlines %0A", "日本語");
        Ranks.inThreads(List.of(0, 1, 2), rank -> {
            for (int meeting = 0; meeting < 20; meeting++) {
                Rendezvous rendezvous = meet(rank, 3, Ranks.TIMEOUT);
                assertThat(rendezvous.exchange(texts.get(rank))).isEqualTo(texts);
                assertThat(rendezvous.exchange(meeting + "." + rank))
                        .containsExactly(meeting + ".0", meeting + ".1", meeting + ".2");
            }
            return rank;
        });
        assertThat(files()).isEmpty();
    }

    @Test
    void leftoversOfACrashedJobDoNotConfuseTheNext() throws Exception {
        // What a job leaves when it is killed while ranks 0 and 2 wait for rank 1.
        List<Thread> crashing = Stream.of(0, 2)
                .map(rank -> Thread.startVirtualThread(
                        () -> catchThrowable(() -> meet(rank, 3, Ranks.TIMEOUT).exchange("old"))))
                .toList();
        while (files().stream().noneMatch(file -> file.toString().endsWith("from-2"))) {
            Thread.sleep(1);
        }
        Map<Path, byte[]> leftovers = new HashMap<>();
        for (Path file : files()) {
            leftovers.put(file, Files.readAllBytes(file));
        }
        for (Thread thread : crashing) {
            thread.interrupt();
            thread.join();
        }
        for (var leftover : leftovers.entrySet()) {
            Files.write(leftover.getKey(), leftover.getValue());
        }

        var early = Ranks.start(() -> meet(1, 3, Ranks.TIMEOUT).exchange("new"));
        while (files().stream().noneMatch(file -> file.toString().endsWith("from-1"))) {
            Thread.sleep(1);
        }
        Ranks.inThreads(List.of(0, 2), rank -> meet(rank, 3, Ranks.TIMEOUT).exchange("new"));
        assertThat(Ranks.result(early)).containsExactly("new", "new", "new");
    }

    @Test
    void twoJobsNeverMeet() throws Exception {
        try (Ranks ranks = new Ranks()) {
            List<int[]> sums = Ranks.inThreads(List.of(0, 1, 2, 3), process -> {
                Map<String, String> environment = Map.of(
                        "HOTBAY_JOB", "job" + process / 2, "HOTBAY_RANK", "" + process % 2, "HOTBAY_WORLD_SIZE", "2");
                var collectives = new CollectivesComponent(Map.of("rendezvous_folder", parent), environment);
                collectives.addProvider(new ShmProvider(Map.of()), Version.emptyVersion);
                try (Communicator world = collectives.world(ranks.device)) {
                    Tensor data = ranks.ints(1 << process);
                    world.allReduce(data, ReduceOp.SUM);
                    return data.toIntArray();
                }
            });
            assertThat(sums).map(sum -> sum[0]).containsExactly(3, 3, 12, 12);
        }
    }

    @Test
    void missingRankIsNamed() throws IOException {
        assertThatThrownBy(() -> meet(0, 2, Duration.ofMillis(50)).exchange(""))
                .isInstanceOf(WaitTimeoutException.class)
                .hasMessageContainingAll("no word from rank 1", parent.toString());
        assertThat(files()).isEmpty();
    }

    @Test
    void folderThatOthersCanEnterIsRefused() throws IOException {
        meet(0, 2, Ranks.TIMEOUT);
        try (Stream<Path> made = Files.list(parent)) {
            Files.setPosixFilePermissions(made.findAny().orElseThrow(), PosixFilePermissions.fromString("rwxrwxrwx"));
        }
        assertThatThrownBy(() -> meet(0, 2, Ranks.TIMEOUT)).hasMessageContaining("mode 700");
    }

    private Rendezvous meet(int rank, int size, Duration timeout) {
        return new FolderRendezvous(parent, "../a name", rank, size, timeout);
    }

    private List<Path> files() throws IOException {
        List<Path> files = new ArrayList<>();
        for (File folder : parent.toFile().listFiles()) {
            Arrays.stream(folder.listFiles()).map(File::toPath).forEach(files::add);
        }
        return files;
    }
}
