package dev.hotbay.itests.storage;

import static dev.hotbay.itests.storage.DirectStorageTest.pattern;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.Hotbay;
import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Three ranks, as threads. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(120)
class SharedLoadTest {
    private static final int RANKS = 3;

    private final Hotbay hotbay = Hotbay.start();
    private final Device device = hotbay.service(Devices.class).get("host:0");
    private final Checkpoints checkpoints = hotbay.service(Checkpoints.class);

    @TempDir
    Path folder;

    @AfterAll
    void stop() {
        hotbay.close();
    }

    @Test
    void eachRankReadsAThirdAndEndsWithAll() {
        Path path = save("m", 200_001, 0, 7, 99_992);
        var read = new AtomicLongArray(RANKS);
        onEveryRank(ranks -> {
            try (Weights weights = checkpoints.loadShared(path, ranks, (done, _) -> read.set(ranks.rank(), done))) {
                assertThat(weights.tensors())
                        .hasSize(4)
                        .allSatisfy((name, tensor) ->
                                assertThat(tensor.toByteArray()).isEqualTo(pattern(Integer.parseInt(name))));
            }
        });
        assertThat(read.get(0) + read.get(1) + read.get(2)).isEqualTo(300_000);
        assertThat(new Long[] {read.get(0), read.get(1), read.get(2)})
                .allMatch(bytes -> Math.abs(bytes - 100_000) < 1000);
    }

    @Test
    void aCheckpointMayBeTooSmallToShare() {
        Path tiny = save("tiny", 1);
        Path empty = save("empty");
        onEveryRank(ranks -> {
            try (Weights one = checkpoints.loadShared(tiny, ranks);
                    Weights none = checkpoints.loadShared(empty, ranks)) {
                assertThat(one.tensor("1").toByteArray()).containsExactly(0);
                assertThat(none.contents()).isEmpty();
            }
        });
    }

    @Test
    void oneRanksFaultFailsAllAndLeavesTheCommunicatorUsable() {
        Path path = save("m", 5000);
        Path other = save("other", 5001);
        onEveryRank(ranks -> {
            boolean odd = ranks.rank() == 1;
            assertThatThrownBy(() -> checkpoints.loadShared(odd ? folder.resolve("absent") : path, ranks))
                    .isInstanceOf(CheckpointException.class)
                    .hasMessageContaining(odd ? "no such file" : "rank 1 failed");
            assertThatThrownBy(() -> checkpoints.loadShared(odd ? other : path, ranks))
                    .isInstanceOf(CheckpointException.class)
                    .hasMessageContaining("rank 1 has other tensors");
            assertThatThrownBy(() -> checkpoints.loadShared(path, ranks, (done, _) -> {
                        if (odd && done > 0) {
                            throw new IllegalStateException("cancelled");
                        }
                    }))
                    .hasMessageContaining(odd ? "cancelled" : "rank 1 failed");
            ranks.barrier();
        });
    }

    @Test
    void twoVersionsOfOneModelAreNeverSpliced() throws IOException {
        Path path = save("m", 200_000, 9, 5000);
        byte[] bytes = Files.readAllBytes(path);
        Path copy = Files.write(folder.resolve("copy"), bytes);
        // In the middle of the first tensor, and at the end of the last.
        for (int at : new int[] {bytes.length - 5009 - 100_000, bytes.length - 1}) {
            byte[] tuned = bytes.clone();
            tuned[at] ^= 1;
            Path other = Files.write(folder.resolve("tuned"), tuned);
            onEveryRank(ranks -> {
                assertThatThrownBy(() -> checkpoints.loadShared(ranks.rank() == 2 ? other : path, ranks))
                        .isInstanceOf(CheckpointException.class)
                        .hasMessageContaining("rank 2 has another version");
                checkpoints.loadShared(ranks.rank() == 2 ? copy : path, ranks).close();
            });
        }
    }

    private void onEveryRank(Consumer<Communicator> body) {
        String name = UUID.randomUUID().toString();
        Collectives collectives = hotbay.service(Collectives.class);
        try (var threads = Executors.newFixedThreadPool(RANKS)) {
            IntStream.range(0, RANKS)
                    .mapToObj(rank -> CompletableFuture.runAsync(
                            () -> {
                                try (Communicator ranks =
                                        collectives.open(device, Membership.named(name, rank, RANKS))) {
                                    body.accept(ranks);
                                }
                            },
                            threads))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
        EmulatedStack.eventually(() -> assertThat(device.scope().usedBytes()).isZero());
    }

    /** Each tensor is named for its size. */
    private Path save(String name, int... sizes) {
        Map<String, Tensor> tensors = new HashMap<>();
        for (int size : sizes) {
            Tensor tensor = device.allocate(DataType.UINT8, size);
            tensor.write(pattern(size));
            tensors.put(Integer.toString(size), tensor);
        }
        checkpoints.save(folder.resolve(name), tensors, Map.of());
        tensors.values().forEach(Tensor::close);
        return folder.resolve(name);
    }
}
