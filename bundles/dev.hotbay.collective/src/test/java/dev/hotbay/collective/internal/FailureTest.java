package dev.hotbay.collective.internal;

import static dev.hotbay.collective.ReduceOp.SUM;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A call that cannot finish ends with an error. */
class FailureTest {
    private static final Duration BRIEFLY = Duration.ofMillis(100);

    private Ranks ranks = new Ranks();

    @AfterEach
    void close() throws Exception {
        ranks.close();
    }

    @Test
    void absentRankIsNamedAtTheTimeOutAndHearsOfIt() {
        List<Communicator> pair = ranks.form(2);
        pair.getFirst().setTimeout(BRIEFLY);
        assertThatThrownBy(() -> pair.getFirst().receive(ranks.ints(0), 1))
                .isInstanceOf(WaitTimeoutException.class)
                .hasMessageContaining("100 ms for rank 1");
        assertThatThrownBy(pair.getLast()::barrier).hasMessageContaining("Rank 0 gave up");
    }

    @Test
    void waitingBurnsNoCpu() {
        Communicator lonely = ranks.form(2).getFirst();
        lonely.setTimeout(Duration.ofSeconds(1));
        long before = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        assertThatThrownBy(lonely::barrier).isInstanceOf(WaitTimeoutException.class);
        long used = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - before;
        assertThat(Duration.ofNanos(used)).isLessThan(Duration.ofMillis(400));
    }

    @Test
    void interruptEndsTheWait() {
        Communicator lonely = ranks.form(2).getFirst();
        Thread.currentThread().interrupt();
        Throwable failure = catchThrowable(lonely::barrier);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(failure).isInstanceOf(WaitInterruptedException.class);
    }

    @Test
    void abortFailsRunningAndQueuedCallsOnAllRanks() {
        List<Communicator> trio = ranks.form(3);
        List<Completion> ends =
                Stream.of(0, 0, 1).map(rank -> trio.get(rank).barrier(stream())).toList();
        trio.getFirst().abort();
        ends.forEach(end -> assertThatThrownBy(end::await)
                .isInstanceOf(CollectiveException.class)
                .hasMessageContaining("aborted"));
    }

    @Test
    void rankThatClosedIsNamed() {
        List<Communicator> pair = ranks.form(2);
        pair.getLast().close();
        assertThatThrownBy(pair.getFirst()::barrier)
                .isInstanceOfSatisfying(
                        CollectiveException.class,
                        failure -> assertThat(failure.lostRank()).hasValue(1));
    }

    @Test
    void transportThatCannotCancelKeepsItsMemoryHeld() throws Exception {
        use(Map.of("check_agreement", "false"), Imitation.ofLibrary(_ -> true));
        List<BiConsumer<Communicator, Tensor>> calls = List.of(
                (rank, data) -> rank.allReduce(data, SUM),
                (rank, data) -> rank.receive(data, 1),
                (rank, data) -> rank.allReduce(data, SUM, stream()).await());
        for (BiConsumer<Communicator, Tensor> call : calls) {
            Communicator lonely = ranks.form(2).getFirst();
            lonely.setTimeout(BRIEFLY);
            Tensor data = ranks.ints(1);
            assertThatThrownBy(() -> call.accept(lonely, data)).isInstanceOf(WaitTimeoutException.class);
            try (Lease probe = data.lease()) {
                data.close();
                assertThat(probe.holders()).isGreaterThan(1);
            }
        }
    }

    @Test
    void watchdogAbortsALateCallWhoseStreamEndsNormally() throws Exception {
        use(Map.of(), Imitation.ofVendor(_ -> true));
        Communicator lonely = ranks.form(2).getFirst();
        lonely.setTimeout(BRIEFLY);
        DeviceStream stream = stream();
        Completion end = lonely.allReduce(ranks.ints(1), SUM, stream);
        assertThatThrownBy(stream::synchronize).isInstanceOf(WaitTimeoutException.class);
        assertThatThrownBy(end::await).hasMessageContainingAll("all-reduce", "100 ms", "aborted");
    }

    @Test
    void watchdogAbortsALateReplayAndInvalidatesItsGraph() throws Exception {
        use(Map.of(), Imitation.ofVendor(_ -> true));
        Communicator lonely = ranks.form(2).getFirst();
        lonely.setTimeout(BRIEFLY);
        DeviceStream stream = stream();
        Graph graph = captureAllReduce(lonely, stream);
        assertThatThrownBy(graph.replay(stream)::await).hasMessageContainingAll("replay", "100 ms");
        assertThat(graph.isValid()).isFalse();
    }

    @Test
    void vendorsOwnErrorFailsTheCallWithItsCode() throws Exception {
        Imitation vendor = Imitation.ofVendor(_ -> true);
        use(Map.of(), vendor);
        Communicator lonely = ranks.form(2).getFirst();
        vendor.vendorError = new CollectiveException("remote process exited", 6);
        assertThatThrownBy(lonely::barrier)
                .isInstanceOfSatisfying(
                        CollectiveException.class,
                        failure -> assertThat(failure.code()).hasValue(6));
    }

    @Test
    void queuedCallThatTheVendorRefusesKeepsTheNextFromTakingItsPlace() throws Exception {
        Imitation vendor = Imitation.ofVendor(_ -> true);
        use(Map.of(), vendor);
        Communicator lonely = ranks.form(2).getFirst();
        AtomicInteger calls = new AtomicInteger();
        vendor.onCall = () -> {
            calls.incrementAndGet();
            throw new CollectiveException("refused", 3);
        };
        DeviceStream stream = stream();
        CompletableFuture<Void> gate = new CompletableFuture<>();
        stream.enqueueHost(List.of(), gate::join);
        lonely.allReduce(ranks.ints(1), SUM, stream);
        Completion next = lonely.allReduce(ranks.ints(2), SUM, stream);
        gate.complete(null);
        assertThatThrownBy(next::await).hasMessageContaining("refused");
        assertThat(calls).hasValue(1);
    }

    @Test
    void errorInTheMiddleOfACallBreaksTheCommunicatorOnAllRanks() throws Exception {
        Imitation library = Imitation.ofLibrary(_ -> true);
        use(Map.of(), library);
        List<Consumer<Communicator>> calls = List.of(
                Communicator::barrier,
                rank -> rank.group(group -> group.barrier()),
                rank -> rank.barrier(stream()).await());
        for (Consumer<Communicator> call : calls) {
            List<Communicator> pair = ranks.form(2);
            library.onCall = () -> {
                throw new OutOfMemoryError("Java heap space");
            };
            assertThatThrownBy(() -> call.accept(pair.getFirst())).hasCauseInstanceOf(OutOfMemoryError.class);
            library.onCall = () -> {};
            assertThatThrownBy(pair.getFirst()::barrier).hasMessageContaining("broken");
            assertThatThrownBy(pair.getLast()::barrier).hasMessageContaining("Rank 0 gave up");
        }
    }

    @Test
    void transportThatIsSlowToCheckHoldsNobodyUpAndIsAbortedAfterwards() throws Exception {
        Imitation vendor = Imitation.ofVendor(_ -> true);
        use(Map.of(), vendor);
        Communicator lonely = ranks.form(2).getFirst();
        CompletableFuture<Void> checking = new CompletableFuture<>();
        CompletableFuture<Void> gate = new CompletableFuture<>();
        vendor.onCheck = () -> {
            if (Thread.currentThread().getName().contains("watchdog")) {
                checking.complete(null);
                gate.join();
            }
        };
        Completion end = lonely.barrier(stream());
        try {
            Ranks.result(checking);
            Completion.of(CompletableFuture.runAsync(lonely::abort, Thread.ofPlatform()::start))
                    .await(Ranks.TIMEOUT);
            assertThatThrownBy(lonely::barrier).hasMessageContaining("broken");
            assertThat(end.isDone()).isFalse();
        } finally {
            gate.complete(null);
        }
        assertThatThrownBy(end::await).hasMessageContaining("aborted");
    }

    @Test
    void reductionsOnTheHostAreAnnouncedOnce() throws Exception {
        use(Map.of(), Imitation.ofVendor(call -> !call.operation().reduces()));
        PrintStream original = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            for (ReduceOp op : List.of(SUM, ReduceOp.AVG)) {
                Ranks.all(ranks.form(2), rank -> rank.allReduce(ranks.ints(1), op));
            }
        } finally {
            System.setErr(original);
        }
        assertThat(log.toString(UTF_8)).containsOnlyOnce("reduced on the host");
    }

    @Test
    void whatAVendorLacksIsRefusedByNameWithoutHarm() throws Exception {
        use(Map.of("fallback", "false"), Imitation.ofVendor(call -> call.operation() == Operation.BARRIER));
        Ranks.all(ranks.form(2), rank -> {
            assertThatThrownBy(() -> rank.broadcast(ranks.ints(1), 0))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("imitation has no broadcast");
            assertThatThrownBy(() -> rank.allReduce(ranks.ints(1), ReduceOp.AVG))
                    .hasMessageContainingAll("(AVG) of int32", "collective.fallback");
            rank.barrier();
        });
    }

    @Test
    void leavingProviderLetsQueuedWorkFinishAndClosesItsTransports() throws Exception {
        Imitation vendor = Imitation.ofVendor(_ -> true);
        use(Map.of(), vendor);
        List<Communicator> pair = ranks.form(2);
        Graph graph = captureAllReduce(pair.getFirst(), stream());
        DeviceStream slow = stream();
        slow.enqueueHost(List.of(), () -> {
            while (graph.isValid()) {
                LockSupport.parkNanos(1_000_000);
            }
        });
        Tensor data = ranks.ints(1);
        Completion end = pair.getFirst().allReduce(data, SUM, slow);
        pair.getLast().allReduce(ranks.ints(2), SUM, stream());

        ranks.collectives.removeProvider(vendor);

        end.await();
        assertThat(data.toIntArray()).containsExactly(3);
        assertThat(vendor.open).hasValue(0);
        assertThat(ranks.collectives.status()).isEmpty();
        assertThatThrownBy(pair.getFirst()::barrier)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("imitation, has stopped");
    }

    @Test
    void communicatorClosesWithItsScope() throws Exception {
        Imitation library = Imitation.ofLibrary(_ -> true);
        use(Map.of(), library);
        Scope tenant = ranks.rig.scopes().named("tenant");
        Communicator forgotten = ranks.collectives.open(
                ranks.device.in(tenant), Membership.world().withTransport("imitation"));
        assertThat(library.open).hasValue(1);
        tenant.close();
        assertThat(library.open).hasValue(0);
        assertThatIllegalStateException().isThrownBy(forgotten::barrier);
    }

    private Graph captureAllReduce(Communicator rank, DeviceStream stream) {
        Tensor data = ranks.ints(1);
        try (Capture capture = stream.beginCapture()) {
            rank.allReduce(data, SUM, stream);
            return ranks.own(capture.end());
        }
    }

    private DeviceStream stream() {
        return ranks.own(ranks.device.newStream());
    }

    private void use(Map<String, String> settings, CollectiveProvider provider) throws Exception {
        ranks.close();
        ranks = new Ranks(settings, provider);
    }
}
