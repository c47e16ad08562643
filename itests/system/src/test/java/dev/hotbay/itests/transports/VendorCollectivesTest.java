package dev.hotbay.itests.transports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.Hotbay;
import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Status;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Knob;
import dev.hotbay.emulators.Live;
import dev.hotbay.itests.Command;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** NCCL, RCCL and HCCL on their emulators, with a thread for each of two ranks. */
@ParameterizedClass
@EnumSource(Emulator.class)
@Timeout(120)
class VendorCollectivesTest {
    private static final Duration LONG = Duration.ofSeconds(30);
    private static final Duration SHORT = Duration.ofMillis(150);

    @Parameter
    Emulator vendor;

    private static Hotbay hotbay;
    private static Map<Live, Long> before;

    @BeforeParameterizedClassInvocation
    static void start(Emulator vendor) {
        Map<String, String> settings = Support.emulating(vendor);
        vendor.reset();
        before = vendor.live();
        hotbay = Hotbay.start(settings);
    }

    @AfterParameterizedClassInvocation
    static void stoppingLeavesNothingBehind(Emulator vendor) {
        if (vendor.isAvailable()) {
            hotbay.close();
            Support.eventually(() -> assertThat(vendor.live()).isEqualTo(before));
            assertThat(vendor.misuse()).isEmpty();
        }
    }

    @BeforeEach
    void forgetTheLastTest() {
        vendor.reset();
    }

    @AfterEach
    void leavesNoCommunicatorOrThread() {
        Support.eventually(() -> assertThat(communicators()).isZero());
        assertThat(vendor.misuse()).isEmpty();
        Support.eventually(() -> assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().matches("hotbay-(abort|join)-.*")));
    }

    @Test
    void aCapturedCollectiveRunsOnEveryReplay() throws Exception {
        onBothRanks(Thread.ofPlatform(), pair -> {
            try (DeviceStream stream = pair.device().newStream();
                    Tensor value = Support.ints(pair.device(), pair.rank() + 1);
                    Graph graph = capture(pair, value, stream)) {
                assertThat(value.toIntArray()).containsExactly(pair.rank() + 1);
                pair.close();
                for (int replay = 0; replay < 3; replay++) {
                    graph.replay(stream);
                }
                stream.synchronize();
                assertThat(value.toIntArray()).containsExactly(12);
            }
        });
    }

    @Test
    void theWatchdogAbortsALateCallAndTheRanksFormAgain() throws Exception {
        whileRankOneIsAway(pair -> {
            try (DeviceStream stream = pair.device().newStream();
                    Tensor value = Support.ints(pair.device(), 1)) {
                pair.setTimeout(SHORT);
                Completion late = pair.allReduce(value, ReduceOp.SUM, stream);
                assertThatThrownBy(() -> late.await(LONG)).hasMessageContaining("150 ms");
                assertThatThrownBy(pair::barrier).isInstanceOf(CollectiveException.class);
            }
        });
        formsAndSums();
    }

    @Test
    void aLateReplayIsAbortedAndItsGraphInvalidated() throws Exception {
        whileRankOneIsAway(pair -> {
            try (DeviceStream stream = pair.device().newStream();
                    Tensor value = Support.ints(pair.device(), 1);
                    Graph graph = capture(pair, value, stream)) {
                pair.setTimeout(SHORT);
                Completion late = graph.replay(stream);
                assertThatThrownBy(() -> late.await(LONG)).hasMessageContaining("150 ms");
                assertThat(graph.isValid()).isFalse();
                assertThatThrownBy(() -> graph.replay(stream)).hasMessageContaining("aborted");
                // The vendor frees it only once the graph is destroyed, which must not wait for the graph's owner.
                Support.eventually(() -> assertThat(communicators()).isOne());
            }
        });
        formsAndSums();
    }

    @Test
    void aKilledRankIsNamedAndTheSurvivorsFormAgain() throws Exception {
        String name = UUID.randomUUID().toString();
        CyclicBarrier bothHaveSummed = new CyclicBarrier(2);
        try (Command.Running doomed = Support.command(Support.java(DoomedRank.class, vendor.name(), name), List.of())
                        .start();
                ExecutorService threads = Executors.newCachedThreadPool()) {
            List<Future<Throwable>> survivors = IntStream.range(0, 2)
                    .mapToObj(rank -> threads.submit(() -> {
                        try (Communicator trio = DoomedRank.join(hotbay, vendor, name, rank)) {
                            assertThat(trio.route().transport()).isEqualTo(Support.transportOf(vendor));
                            DoomedRank.sum(trio, 3);
                            bothHaveSummed.await(LONG.toSeconds(), TimeUnit.SECONDS);
                            doomed.process().destroyForcibly().waitFor();
                            trio.setTimeout(SHORT);
                            return catchThrowable(() -> DoomedRank.sum(trio, Integer.MAX_VALUE));
                        }
                    }))
                    .toList();
            for (Future<Throwable> survivor : survivors) {
                assertThat(survivor.get())
                        .hasMessageContaining("The process of rank 2 has ended")
                        .isInstanceOfSatisfying(
                                CollectiveException.class,
                                e -> assertThat(e.lostRank()).hasValue(2));
            }
        }
        formsAndSums();
    }

    @Test
    void anAbortFailsTheCallThatWaits() throws Exception {
        whileRankOneIsAway(pair -> {
            try (DeviceStream stream = pair.device().newStream();
                    Tensor value = Support.ints(pair.device(), 1)) {
                Completion waiting = pair.allReduce(value, ReduceOp.SUM, stream);
                pair.abort();
                assertThatThrownBy(() -> waiting.await(LONG))
                        .isInstanceOf(CollectiveException.class)
                        .hasMessageContaining("aborted");
            }
        });
        formsAndSums();
    }

    @Test
    void anErrorThatTheVendorMeetsLaterCarriesItsCodeAndName() throws Exception {
        int remoteError = vendor == Emulator.ASCEND ? 21 : 6;
        whileRankOneIsAway(pair -> {
            try (DeviceStream stream = pair.device().newStream();
                    Tensor value = Support.ints(pair.device(), 1)) {
                Completion waiting = pair.allReduce(value, ReduceOp.SUM, stream);
                vendor.set(Knob.ASYNC_ERROR, remoteError);
                assertThatThrownBy(() -> waiting.await(LONG))
                        .hasMessageContainingAll(
                                vendor == Emulator.ASCEND ? "HCCL_E_REMOTE" : "ncclRemoteError", "form a new")
                        .isInstanceOfSatisfying(
                                CollectiveException.class,
                                e -> assertThat(e.code()).hasValue(remoteError));
            }
        });
    }

    @Test
    void oneThreadAtATimeIsInsideACommunicator() throws Exception {
        vendor.set(Knob.DELAY_MICROS, 3000);
        onBothRanks(Thread.ofPlatform(), pair -> {
            try (DeviceStream stream = pair.device().newStream();
                    Tensor value = Support.ints(pair.device(), 1)) {
                for (int call = 0; call < 24; call++) {
                    pair.allReduce(value, ReduceOp.SUM, stream);
                }
                stream.synchronize();
                assertThat(value.toIntArray()).containsExactly(1 << 24);
            }
        });
        assertThat(vendor.misuse()).isEmpty();
    }

    @Test
    void eachCallMayHaveAStreamThatIsClosedAfterIt() throws Exception {
        onBothRanks(Thread.ofPlatform(), pair -> {
            try (Tensor value = Support.ints(pair.device(), 1)) {
                for (int call = 0; call < 4; call++) {
                    try (DeviceStream stream = pair.device().newStream()) {
                        pair.allReduce(value, ReduceOp.SUM, stream).await(LONG);
                    }
                    // Destroying a stream is deferred work, and this waits behind it.
                    pair.device().releaseForeign(() -> {}).await(LONG);
                }
                assertThat(value.toIntArray()).containsExactly(16);
            }
        });
    }

    @Test
    void aLateBarrierFreesItsStream() throws Exception {
        whileRankOneIsAway(pair -> {
            try (DeviceStream stream = pair.device().newStream()) {
                pair.setTimeout(SHORT);
                Completion late = pair.barrier(stream);
                assertThatThrownBy(() -> late.await(Duration.ofSeconds(10))).hasMessageContaining("150 ms");
                stream.mark().await(Duration.ofSeconds(10));
            }
        });
    }

    @Test
    void severalMessagesToOnePeerKeepTheirOrder() throws Exception {
        onBothRanks(Thread.ofPlatform(), pair -> {
            int peer = 1 - pair.rank();
            try (Tensor small = Support.ints(pair.device(), pair.rank());
                    Tensor large = Support.ints(pair.device(), 7, 8, pair.rank());
                    Tensor first = Support.ints(pair.device(), -1);
                    Tensor second = Support.ints(pair.device(), -1, -1, -1)) {
                pair.group(calls -> {
                    calls.send(small, peer);
                    calls.send(large, peer);
                    calls.receive(first, peer);
                    calls.receive(second, peer);
                });
                assertThat(first.toIntArray()).containsExactly(peer);
                assertThat(second.toIntArray()).containsExactly(7, 8, peer);
            }
        });
    }

    @Test
    void aReduceLeavesTheOtherRanksInputsAlone() throws Exception {
        onBothRanks(Thread.ofPlatform(), pair -> {
            try (Tensor value = Support.ints(pair.device(), pair.rank() + 1)) {
                pair.reduce(value, value, ReduceOp.SUM, 0);
                assertThat(value.toIntArray()).containsExactly(pair.rank() == 0 ? 3 : 2);
            }
        });
    }

    @Test
    void aRankThatAbortsFailsTheOthersBeforeTheirTimeOut() throws Exception {
        onBothRanks(Thread.ofPlatform(), pair -> {
            if (pair.rank() == 1) {
                pair.abort();
            } else {
                pair.setTimeout(Duration.ofSeconds(10));
                assertThatThrownBy(pair::barrier).hasMessageContainingAll("Rank 1 gave up", "aborted");
            }
        });
    }

    @Test
    void aSkippedCallOrReplayFailsTheOthersAndNoLaterOneTakesItsPlace() throws Exception {
        for (boolean replayed : new boolean[] {false, true}) {
            onBothRanks(Thread.ofPlatform(), pair -> {
                pair.setTimeout(Duration.ofSeconds(10));
                try (DeviceStream stream = pair.device().newStream();
                        Tensor value = Support.ints(pair.device(), 1);
                        Graph graph = capture(pair, value, stream)) {
                    Supplier<Completion> sum =
                            () -> replayed ? graph.replay(stream) : pair.allReduce(value, ReduceOp.SUM, stream);
                    if (pair.rank() == 1) {
                        assertThatThrownBy(() -> sum.get().await(LONG))
                                .hasMessageContainingAll("Rank 0 gave up", "The read failed");
                        return;
                    }
                    CompletableFuture<Void> gate = new CompletableFuture<>();
                    stream.enqueueHost(List.of(value.forWriting()), () -> {
                        gate.join();
                        throw new IllegalStateException("The read failed.");
                    });
                    Completion skipped = sum.get();
                    stream.fill(value, (byte) 1);
                    Completion next = sum.get();
                    gate.complete(null);
                    assertThatThrownBy(() -> next.await(LONG)).hasMessageContaining("The read failed");
                    assertThatThrownBy(() -> skipped.await(LONG)).hasMessage("The read failed.");
                }
            });
        }
    }

    @Test
    void aFreeDoesNotKeepTheLastRankFromJoiningACollective() throws Exception {
        assumeTrue(vendor == Emulator.CUDA, "Only CUDA is known to deadlock so.");
        CompletableFuture<Void> freed = new CompletableFuture<>();
        onBothRanks(Thread.ofPlatform(), pair -> {
            pair.setTimeout(Duration.ofSeconds(5));
            try (DeviceStream stream = pair.device().newStream();
                    Tensor value = Support.ints(pair.device(), 1)) {
                if (pair.rank() == 1) {
                    freed.orTimeout(LONG.toSeconds(), TimeUnit.SECONDS).join();
                    pair.allReduce(value, ReduceOp.SUM);
                    return;
                }
                pair.device().allocate(64 << 20).close();
                long held = vendor.live(Live.DEVICE_BYTES);
                Completion sum = pair.allReduce(value, ReduceOp.SUM, stream);
                pair.device().cache().emptyCache();
                freed.complete(null);
                sum.await(LONG);
                Support.eventually(
                        () -> assertThat(vendor.live(Live.DEVICE_BYTES)).isLessThan(held - (32 << 20)));
            }
        });
    }

    @Test
    void boolsShortsComplexNumbersAndPermutedTensorsAreReduced() throws Exception {
        onBothRanks(Thread.ofPlatform(), pair -> {
            try (Buffer memory = pair.device().allocate(16);
                    Tensor flags = memory.tensor(DataType.BOOL, 16);
                    Tensor shorts = memory.tensor(DataType.INT16, 8);
                    Tensor complex = memory.tensor(DataType.COMPLEX64, 2);
                    Tensor transposed =
                            memory.tensor(0, Layout.strided(DataType.FLOAT32, new long[] {2, 2}, new long[] {1, 2}))) {
                flags.fill((byte) pair.rank());
                pair.allReduce(flags, ReduceOp.MAX);
                assertThat(flags.toByteArray()).containsOnly(1);
                memory.write(new int[] {0xFFFF, 1, 2, 3});
                pair.allReduce(shorts, ReduceOp.SUM);
                assertThat(memory.toIntArray()).containsExactly(0xFFFE, 2, 4, 6);
                memory.write(new float[] {1, 2, 3, pair.rank()});
                pair.allReduce(complex, ReduceOp.SUM);
                assertThat(memory.toFloatArray()).containsExactly(2, 4, 6, 1);
                transposed.write(new float[] {1, 2, 3, 2 * pair.rank()});
                pair.allReduce(transposed, ReduceOp.AVG);
                assertThat(transposed.toFloatArray()).containsExactly(1, 2, 3, 1);
            }
        });
    }

    @Test
    void joiningTimesOutWithoutTheOtherRank() {
        byte[] id = collectives().newId(device(0));

        assertThatThrownBy(() ->
                        collectives().open(device(0), Membership.byId(id, 0, 2).withTimeout(SHORT)))
                .isInstanceOf(WaitTimeoutException.class)
                .hasMessageContaining(Support.symbolOf(vendor, "CommInit"));

        if (vendor == Emulator.ASCEND) {
            // HCCL goes on waiting. When it does return, what it made is destroyed.
            collectives()
                    .open(device(1), Membership.byId(id, 1, 2).withTimeout(LONG))
                    .close();
        }
        Support.eventually(() -> assertThat(communicators()).isZero());
    }

    @Test
    void aVirtualThreadsJoinKeepsOnePlatformThreadAndCanBeInterrupted() throws Exception {
        assumeTrue(vendor != Emulator.ASCEND, "HCCL joins in one call, which cannot be ended.");
        Membership lonely = Membership.byId(collectives().newId(device(0)), 0, 2);
        CompletableFuture<Throwable> failure = new CompletableFuture<>();
        Thread joining = Thread.startVirtualThread(() ->
                failure.complete(catchThrowable(() -> collectives().open(device(0), lonely))));
        Support.eventually(() -> assertThat(communicators()).isOne());
        assertThat(Thread.getAllStackTraces().keySet())
                .anyMatch(thread -> thread.getName().startsWith("hotbay-join-"));
        joining.interrupt();
        assertThat(failure.get()).isInstanceOf(WaitInterruptedException.class);
    }

    @Test
    void groupsSurviveVirtualThreadsThatYield() throws Exception {
        onBothRanks(Thread.ofVirtual(), pair -> {
            int peer = 1 - pair.rank();
            try (DeviceStream stream = pair.device().newStream();
                    Tensor out = Support.ints(pair.device(), 0);
                    Tensor in = Support.ints(pair.device(), 0)) {
                for (int round = 0; round < 200; round++) {
                    out.write(new int[] {2 * round + pair.rank()});
                    pair.group(stream, calls -> {
                                calls.send(out, peer);
                                Thread.yield();
                                calls.receive(in, peer);
                            })
                            .await(LONG);
                    assertThat(in.toIntArray()).containsExactly(2 * round + peer);
                }
            }
        });
    }

    @Test
    void failureAtEachVendorCallInTurnIsAClearErrorAndLeaksNothing() throws Exception {
        String calls = vendor == Emulator.ASCEND
                ? "GetRootInfo CommInitRootInfo GetCommAsyncError AllReduce Reduce Broadcast AllGather ReduceScatter Scatter AlltoAll BatchSendRecv"
                : "GetUniqueId CommInitRankConfig CommGetAsyncError AllReduce Reduce Broadcast AllGather ReduceScatter GroupStart Send Recv GroupEnd";
        int internalError = vendor == Emulator.ASCEND ? 4 : 3;
        String errorName = vendor == Emulator.ASCEND ? "HCCL_E_INTERNAL" : "ncclInternalError";
        for (String call : calls.split(" ")) {
            String symbol = Support.symbolOf(vendor, call);
            vendor.failAlways(symbol, internalError);

            // A rank that is slower than the other may only find it gone.
            assertThat(failuresOfBothRanks(Thread.ofPlatform(), VendorCollectivesTest::everyOperation))
                    .as(symbol)
                    .allSatisfy(failure -> assertThat(failure).isInstanceOf(CollectiveException.class))
                    .anySatisfy(failure ->
                            assertThat(failure).hasMessageContainingAll(symbol, "code " + internalError, errorName));

            vendor.clearFailures();
            Support.eventually(() -> assertThat(communicators())
                    .as("communicators after %s failed", symbol)
                    .isZero());
        }
        onBothRanks(Thread.ofPlatform(), VendorCollectivesTest::everyOperation);
    }

    @Test
    void aCommunicatorThatCannotBeFlushedIsAborted() throws Exception {
        assumeTrue(vendor != Emulator.ASCEND, "HCCL has no such call.");
        vendor.failAlways("ncclCommFinalize", 0);

        formsAndSums();

        Support.eventually(() -> assertThat(vendor.calls("ncclCommAbort")).isEqualTo(2));
    }

    @Test
    void aMissingOrOldLibraryIsAnAbsenceWithAReason() throws Exception {
        String transport = Support.transportOf(vendor);
        String setting = "collective." + transport + ".library";
        String symbol = Support.symbolOf(vendor, "ReduceScatter");
        Map<String, String> reasons = Map.of(
                "/nowhere/lib.so",
                "/nowhere/lib.so was not found",
                vendor.without(vendor.collectiveLibrary(), symbol).toString(),
                "has no symbol " + symbol);
        assertThat(Support.status(hotbay, transport).available()).isTrue();
        for (var reason : reasons.entrySet()) {
            try (Hotbay other = Hotbay.start(Map.of(setting, reason.getKey()))) {
                Status status = Support.status(other, transport);
                assertThat(status.available()).isFalse();
                assertThat(status.detail()).contains(reason.getValue(), setting);
            }
        }
    }

    private static void everyOperation(Communicator pair) {
        int peer = 1 - pair.rank();
        try (Tensor part = Support.ints(pair.device(), 1);
                Tensor other = Support.ints(pair.device(), 1);
                Tensor all = Support.ints(pair.device(), 1, 1);
                Tensor swapped = Support.ints(pair.device(), 1, 1)) {
            pair.allReduce(part, ReduceOp.SUM);
            pair.reduce(part, pair.rank() == 0 ? other : null, ReduceOp.SUM, 0);
            pair.broadcast(part, 0);
            pair.allGather(part, all);
            pair.reduceScatter(all, part, ReduceOp.SUM);
            pair.group(calls -> {
                calls.send(part, peer);
                calls.receive(other, peer);
            });
            pair.scatter(pair.rank() == 0 ? all : null, part, 0);
            pair.allToAll(all, swapped);
            pair.barrier();
            assertThat(other.toIntArray()).containsExactly(4);
        }
    }

    private static Graph capture(Communicator pair, Tensor value, DeviceStream stream) {
        try (Capture capture = stream.beginCapture()) {
            pair.allReduce(value, ReduceOp.SUM, stream);
            return capture.end();
        }
    }

    private void formsAndSums() throws Exception {
        onBothRanks(Thread.ofPlatform(), pair -> {
            try (Tensor value = Support.ints(pair.device(), pair.rank() + 1)) {
                pair.allReduce(value, ReduceOp.SUM);
                assertThat(value.toIntArray()).containsExactly(3);
            }
        });
    }

    private void whileRankOneIsAway(Consumer<Communicator> rankZero) throws Exception {
        CompletableFuture<Void> left = new CompletableFuture<>();
        CompletableFuture<Void> over = new CompletableFuture<>();
        onBothRanks(Thread.ofPlatform(), pair -> {
            pair.barrier();
            if (pair.rank() == 1) {
                left.complete(null);
                over.join();
                return;
            }
            try {
                left.orTimeout(LONG.toSeconds(), TimeUnit.SECONDS).join();
                rankZero.accept(pair);
            } finally {
                over.complete(null);
            }
        });
    }

    private void onBothRanks(Thread.Builder threads, Consumer<Communicator> work) throws InterruptedException {
        for (Throwable failure : failuresOfBothRanks(threads, work)) {
            if (failure != null) {
                fail(failure);
            }
        }
    }

    private Throwable[] failuresOfBothRanks(Thread.Builder threads, Consumer<Communicator> work)
            throws InterruptedException {
        String name = UUID.randomUUID().toString();
        Throwable[] thrown = new Throwable[2];
        List<Thread> ranks = IntStream.range(0, 2)
                .mapToObj(rank -> threads.start(() -> thrown[rank] = catchThrowable(() -> {
                    try (Communicator pair = collectives()
                            .open(device(rank), Membership.named(name, rank, 2).withTimeout(LONG))) {
                        assertThat(pair.route().transport()).isEqualTo(Support.transportOf(vendor));
                        work.accept(pair);
                    }
                })))
                .toList();
        for (Thread rank : ranks) {
            rank.join();
        }
        return thrown;
    }

    private long communicators() {
        return vendor.live(Live.COMMUNICATORS) - before.getOrDefault(Live.COMMUNICATORS, 0L);
    }

    private Collectives collectives() {
        return hotbay.service(Collectives.class);
    }

    private Device device(int rank) {
        return hotbay.service(Devices.class).get(vendor.kind() + ":" + rank);
    }
}
