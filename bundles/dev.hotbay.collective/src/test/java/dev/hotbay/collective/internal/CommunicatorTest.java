package dev.hotbay.collective.internal;

import static dev.hotbay.collective.ReduceOp.AVG;
import static dev.hotbay.collective.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.core.Completion;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommunicatorTest {
    private final Ranks ranks = new Ranks();

    @AfterEach
    void close() throws Exception {
        ranks.close();
    }

    @Test
    void integerAverageTruncatesTowardZeroAndDoesNotOverflow() {
        Ranks.all(ranks.form(2), rank -> {
            int most = Integer.MAX_VALUE;
            Tensor data = rank.rank() == 0 ? ranks.ints(4, 3, -3, most) : ranks.ints(8, 4, -4, most);
            rank.allReduce(data, AVG);
            assertThat(data.toIntArray()).containsExactly(6, 3, -3, most);
        });
    }

    @Test
    void singleRankPassesAFailureOnToAllOfAResultInPlace() {
        Communicator alone = ranks.form(1).getFirst();
        Tensor data = ranks.ints(1, 2);
        Tensor first = ranks.own(data.slice(0, 0, 1));
        Tensor second = ranks.own(data.slice(0, 1, 2));
        try (DeviceStream stream = ranks.device.newStream()) {
            stream.enqueueHost(List.of(first.forWriting()), () -> {
                throw new IllegalStateException("on purpose");
            });
            alone.allReduce(data, SUM, stream);
            Completion reader = stream.copy(second, ranks.ints(0));
            assertThatIllegalStateException().isThrownBy(reader::await).withMessage("on purpose");
        }
    }

    @Test
    void stridedTensorIsRefusedUntouched() {
        Ranks.all(ranks.form(2), rank -> {
            Buffer bytes = ranks.own(ranks.ints(1, 2, 3, 4, 5, 6).asBuffer());
            Tensor stepped = ranks.own(bytes.tensor(0, Layout.strided(DataType.INT32, new long[] {3}, new long[] {2})));
            Tensor dense = ranks.ints(0, 0, 0);
            List<Runnable> calls = List.of(
                    () -> rank.allReduce(stepped, SUM),
                    () -> rank.allReduce(dense, stepped, SUM),
                    () -> rank.broadcast(stepped, 0),
                    () -> rank.send(stepped, 1 - rank.rank()));
            calls.forEach(call ->
                    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining("contiguous"));
            assertThat(bytes.toIntArray()).containsExactly(1, 2, 3, 4, 5, 6);
        });
    }

    @Test
    void badCallIsRefusedBeforeAnyRankHearsOfIt() {
        List<Communicator> pair = ranks.form(2);
        Communicator rank = pair.getFirst();
        Tensor four = ranks.ints(1, 2, 3, 4);
        Tensor front = ranks.own(four.slice(0, 0, 2));
        Tensor middle = ranks.own(four.slice(0, 1, 3));
        Map<String, Runnable> calls = Map.of(
                "read-only", () -> rank.broadcast(ranks.own(four.asReadOnly()), 1),
                "ranks are 0 to 1", () -> rank.reduce(four, four, SUM, -1),
                "bool cannot be reduced by AVG", () -> rank.allReduce(ranks.zeros(DataType.BOOL, 2), AVG),
                "result of float32", () -> rank.allReduce(four, ranks.zeros(DataType.FLOAT32, 4), SUM),
                "4 elements of input and 4 of result", () -> rank.allGather(four, four),
                "overlap", () -> rank.allReduce(front, middle, SUM),
                "not exactly in place", () -> rank.reduceScatter(four, middle, SUM),
                "cannot split 3", () -> rank.allToAll(ranks.ints(1, 2, 3), ranks.ints(1, 2, 3)),
                "is null", () -> rank.gather(four, null, 0),
                "to itself",
                        () -> rank.group(group -> {
                            group.barrier();
                            group.send(four, 0);
                        }));
        calls.forEach((message, call) ->
                assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(message));
        Tensor closed = ranks.ints(1);
        closed.close();
        assertThatIllegalStateException().isThrownBy(() -> rank.allReduce(closed, SUM));
        assertSums(pair);
    }

    @Test
    void anyTypeCanBeMovedAndTheRootsMayBeReadOnly() {
        Ranks.all(ranks.form(2), rank -> {
            Tensor packed = ranks.zeros(DataType.FLOAT4_E2M1FN, 6);
            packed.fill((byte) (rank.rank() + 1));
            rank.broadcast(rank.rank() == 1 ? ranks.own(packed.asReadOnly()) : packed, 1);
            assertThat(packed.toByteArray()).containsExactly(2, 2, 2);
        });
    }

    @Test
    void countsAndSizesBeyondThirtyTwoBitsArriveWhole() {
        long bytes = (1L << 31) + 8;
        Ranks.all(ranks.form(2), rank -> {
            try (Buffer memory = ranks.device.allocate(bytes);
                    Tensor ints = memory.tensor(DataType.INT32, 1 << 29);
                    Tensor all = memory.tensor(DataType.UINT8, bytes)) {
                for (Tensor tensor : List.of(ints, all)) {
                    Buffer first = ranks.own(memory.slice(0, 4));
                    Buffer last = ranks.own(memory.slice(tensor.byteSize() - 4, 4));
                    first.write(new int[] {rank.rank() == 0 ? 0x01020304 : 0});
                    last.write(new int[] {rank.rank() == 0 ? 0x05060708 : 0});
                    rank.broadcast(tensor, 0);
                    assertThat(first.toIntArray()).containsExactly(0x01020304);
                    assertThat(last.toIntArray()).containsExactly(0x05060708);
                }
                rank.allReduce(all, SUM);
                assertThat(ranks.own(memory.slice(bytes - 4, 4)).toIntArray()).containsExactly(0x0A0C0E10);
            }
        });
    }

    @Test
    void messagesBetweenTwoRanksKeepTheirOrder() {
        Ranks.all(ranks.form(2), rank -> {
            List<Tensor> messages = List.of(ranks.zeros(DataType.UINT8, 300_001), ranks.ints(), ranks.ints(0));
            if (rank.rank() == 0) {
                messages.forEach(message -> message.fill((byte) 1));
                rank.group(group -> messages.forEach(message -> group.send(message, 1)));
            } else {
                messages.forEach(message -> rank.receive(message, 0));
                assertThat(messages.getFirst().toByteArray()).containsOnly(1);
                assertThat(messages.getLast().toIntArray()).containsExactly(0x01010101);
            }
        });
    }

    @Test
    void slowRankIsNotMistakenForOneThatDisagrees() {
        Ranks.all(ranks.form(2), rank -> {
            Random random = new Random(rank.rank());
            Tensor ball = ranks.ints(0);
            for (int turn = 0; turn < 60; turn++) {
                LockSupport.parkNanos(random.nextInt(8_000_000));
                if (turn % 3 == 2) {
                    rank.barrier();
                } else if (turn % 2 == rank.rank()) {
                    ball.write(new int[] {turn});
                    rank.send(ball, 1 - rank.rank());
                } else {
                    rank.receive(ball, 1 - rank.rank());
                    assertThat(ball.toIntArray()).containsExactly(turn);
                }
            }
        });
    }

    @Test
    void sharedAndOrdinaryBuffersCanBeMixed() {
        Ranks.all(ranks.form(3), rank -> {
            List<Buffer> shared = List.of(ranks.own(rank.allocate(100_000)), ranks.own(rank.allocate(100_000)));
            Buffer ordinary = ranks.own(ranks.device.allocate(100_000));
            for (Buffer odd : List.of(ordinary, shared.get(1), shared.get(0))) {
                Tensor data = ranks.own((rank.rank() == 1 ? odd : shared.get(0)).tensor(DataType.UINT8, 100_000));
                data.fill((byte) (rank.rank() + 1));
                rank.allReduce(data, SUM);
                assertThat(data.toByteArray()).containsOnly(6);
            }
        });
    }

    @Test
    void sharedBufferBeyondTheFreeSpaceIsRefusedOnEveryRank() {
        List<Communicator> pair = ranks.form(2);
        assertThat(Ranks.failures(pair, rank -> rank.allocate(1L << 50)))
                .allSatisfy(failure -> assertThat(failure)
                        .isInstanceOf(MemoryExhaustedException.class)
                        .hasMessageMatching(
                                ".*needs " + (1L << 51) + " bytes in /dev/shm, which has \\d+ bytes free.*"));
        assertSums(pair);
    }

    @Test
    void queuedCallOutlivesItsTensorAndItsCommunicator() {
        Ranks.all(ranks.form(2), rank -> {
            DeviceStream stream = ranks.own(ranks.device.newStream());
            CompletableFuture<Void> gate = new CompletableFuture<>();
            Tensor input = ranks.ints(rank.rank() + 1);
            Tensor result = ranks.ints(0);
            stream.enqueueHost(List.of(), gate::join);
            Completion end = rank.allReduce(input, result, SUM, stream);
            input.close();
            rank.close();
            assertThatIllegalStateException().isThrownBy(rank::barrier).withMessageContaining("closed");
            gate.complete(null);
            end.await();
            assertThat(result.toIntArray()).containsExactly(3);
        });
    }

    @Test
    void virtualThreadsCanBeRanks() throws Exception {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<int[]>> sums = ranks.form(5).stream()
                    .map(rank -> threads.submit(() -> {
                        Tensor data = ranks.ints(rank.rank());
                        rank.allReduce(data, SUM);
                        return data.toIntArray();
                    }))
                    .toList();
            for (Future<int[]> sum : sums) {
                assertThat(sum.get()).containsExactly(10);
            }
        }
    }

    @Test
    void processWithoutALauncherIsAWorldOfOne() {
        Communicator world = ranks.own(ranks.collectives.world(ranks.device));
        assertThat(List.of(world.rank(), world.size(), world.route().transport()))
                .containsExactly(0, 1, "local");
    }

    @Test
    void ranksMeetByAnIdThatTheApplicationCarries() {
        byte[] id = ranks.collectives.newId(ranks.device);
        assertSums(Ranks.inThreads(
                List.of(0, 1), rank -> ranks.own(ranks.collectives.open(ranks.device, Membership.byId(id, rank, 2)))));
        Membership cutShort = Membership.byId(Arrays.copyOf(id, id.length - 1), 0, 2);
        assertThatIllegalArgumentException().isThrownBy(() -> ranks.collectives.open(ranks.device, cutShort));
    }

    @Test
    void callsAreRecorded(@TempDir Path folder) throws IOException {
        try (Recording recording = new Recording()) {
            recording.enable("dev.hotbay.Collective");
            recording.start();
            assertSums(ranks.form(2));
            recording.dump(folder.resolve("calls.jfr"));
        }
        assertThat(RecordingFile.readAllEvents(folder.resolve("calls.jfr")))
                .filteredOn(event -> event.getEventType().getName().equals("dev.hotbay.Collective"))
                .map(event -> event.getString("operation") + " " + event.getLong("bytes") + " " + event.getInt("rank"))
                .containsExactlyInAnyOrder("all-reduce 4 0", "all-reduce 4 1");
    }

    private void assertSums(List<Communicator> pair) {
        Ranks.all(pair, rank -> {
            Tensor data = ranks.ints(rank.rank() + 1);
            rank.allReduce(data, SUM);
            assertThat(data.toIntArray()).containsExactly(3);
        });
    }
}
