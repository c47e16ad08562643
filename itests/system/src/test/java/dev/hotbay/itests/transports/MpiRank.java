package dev.hotbay.itests.transports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.hotbay.Hotbay;
import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.conformance.Conformance;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Status;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.emulators.Emulator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** One rank of a job of {@link MpiTest}. */
public final class MpiRank {
    private static final Membership OVER_MPI =
            Membership.world().withTransport("mpi").withTimeout(Duration.ofMinutes(1));

    private final Hotbay hotbay;
    private final Collectives collectives;
    private final Device host;
    private final int rank;

    private MpiRank(Hotbay hotbay) {
        this.hotbay = hotbay;
        collectives = hotbay.service(Collectives.class);
        host = hotbay.service(Devices.class).get("host:0");
        rank = collectives.rank();
    }

    private interface Part {
        void run(MpiRank rank) throws Exception;
    }

    public static void main(String[] arguments) {
        try {
            int rank = switch (arguments[0]) {
                case "results" -> {
                    run(Map.of("collective.transport", "mpi"), self -> self.conforms(arguments[1]));
                    // A second Hotbay, with class loaders of its own, finds MPI running.
                    run(Map.of("collective.mpi.piece_bytes", "1KiB"), MpiRank::givesRightResults);
                    yield run(Emulator.CUDA.settings(), MpiRank::carriesNcclsId);
                }
                case "time-out" -> run(Map.of(), self -> self.timesOut(Path.of(arguments[1])));
                case "hosts" -> run(Map.of(), self -> self.crossesHosts(Integer.parseInt(arguments[1])));
                default -> run(Map.of(), MpiRank::movesHugeTensors);
            };
            System.out.print("rank " + rank + " passed on " + Files.readString(Path.of("/proc/sys/kernel/hostname")));
        } catch (Throwable failure) {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    private static int run(Map<String, String> settings, Part part) throws Exception {
        try (Hotbay hotbay = Hotbay.start(settings)) {
            MpiRank self = new MpiRank(hotbay);
            part.run(self);
            return self.rank;
        }
    }

    private void conforms(String product) throws Exception {
        assertThat(status(hotbay).detail()).contains(product);
        List<Conformance.Result> results = hotbay.service(Conformance.class).verify("host:0", _ -> {}).stream()
                .filter(result -> result.name().startsWith("collective."))
                .toList();
        assertThat(results).noneMatch(result -> result.outcome() == Conformance.Outcome.FAILED);
        assertThat(results)
                .filteredOn(result -> result.outcome() == Conformance.Outcome.PASSED)
                .hasSizeGreaterThan(9);
        keepsTheJvmsSignalHandlers();
    }

    /** The JVM learns of a stack overflow from SIGSEGV, for which MPI's libraries like to install their own handler. */
    private static void keepsTheJvmsSignalHandlers() {
        assertThatThrownBy(() -> depth(0)).isInstanceOf(StackOverflowError.class);
    }

    @SuppressWarnings("InfiniteRecursion")
    private static int depth(int above) {
        return depth(above + 1) + 1;
    }

    private void givesRightResults() throws Exception {
        try (Communicator world = collectives.open(host, OVER_MPI)) {
            MpiResults results = new MpiResults(world);
            results.reducesAllValuesOfEveryIntegerType();
            results.agreesOnNan();
            results.movesPiecesWhetherOrNotOthersWorkInPlace();
            FutureTask<Void> virtual = new FutureTask<>(results::movesPiecesWhetherOrNotOthersWorkInPlace, null);
            Thread.ofVirtual().start(virtual);
            virtual.get();
            results.refusesAShortMessage();
        }
        assertThat(status(hotbay).available())
                .as("MPI after a failure that left nothing running")
                .isTrue();
    }

    private void carriesNcclsId() {
        Device gpu = hotbay.service(Devices.class).get("cuda:" + rank);
        try (Communicator world = collectives.world(gpu);
                Tensor value = Support.ints(gpu, rank + 1)) {
            world.allReduce(value, ReduceOp.SUM);
            assertThat(world.route().transport()).isEqualTo("nccl");
            assertThat(value.toIntArray()).containsExactly(6);
        }
    }

    private void timesOut(Path folder) throws Exception {
        Communicator world = collectives.open(host, OVER_MPI);
        if (rank == 1) {
            isInterrupted(world);
        } else {
            runsOutOfTime(world);
        }
        // The first rank to exit ends the job.
        System.out.println("rank " + rank + " passed");
        Files.createFile(folder.resolve("done-" + rank));
        Support.eventually(
                () -> assertThat(folder.resolve("done-" + (1 - rank))).exists());
    }

    private void isInterrupted(Communicator world) throws Exception {
        FutureTask<Throwable> call =
                new FutureTask<>(() -> catchThrowable(() -> world.receive(Support.ints(host, 0), 0)));
        Thread caller = Thread.ofVirtual().start(call);
        Support.eventually(() -> assertThat(Thread.getAllStackTraces().keySet())
                .anyMatch(thread -> thread.getName().equals("hotbay-mpi")));
        caller.interrupt();
        assertThat(call.get()).isInstanceOf(WaitInterruptedException.class);
        assertThat(status(hotbay).detail()).contains("MPI is disabled", "interrupted");
    }

    private void runsOutOfTime(Communicator world) throws Exception {
        CountDownLatch released = new CountDownLatch(1);
        MemorySegment memory = Arena.global().allocate(4096);
        try (Buffer buffer = host.wrapUnchecked(memory.address(), 4096, MemoryKind.HOST, released::countDown);
                Tensor tensor = buffer.tensor(DataType.INT32, 1024)) {
            world.setTimeout(Duration.ofMillis(200));
            assertThatThrownBy(() -> world.receive(tensor, 1))
                    .isInstanceOf(WaitTimeoutException.class)
                    .hasMessageContaining("200 ms");
        }
        assertThatThrownBy(world::barrier).isInstanceOf(CollectiveException.class);
        world.close();
        assertThatThrownBy(() -> collectives.open(host, OVER_MPI.withTimeout(Duration.ofMillis(200))))
                .isInstanceOf(HotbayException.class);
        assertThat(status(hotbay).available()).isFalse();
        hotbay.close();
        System.gc();
        assertThat(released.await(200, TimeUnit.MILLISECONDS))
                .as("memory that MPI may still write was released")
                .isFalse();
        try (Hotbay next = Hotbay.start()) {
            assertThat(status(next).detail()).contains("MPI is disabled", "timed out");
        }
    }

    private void crossesHosts(int bytes) {
        try (Communicator world = collectives.world(host);
                Tensor data = Support.ints(
                        host, IntStream.range(0, bytes / 4).map(i -> i + rank).toArray())) {
            assertThat(world.route().transport()).isEqualTo("mpi");
            world.allReduce(data, ReduceOp.SUM);
            assertThat(data.toIntArray())
                    .isEqualTo(IntStream.range(0, bytes / 4).map(i -> 2 * i + 1).toArray());
        }
    }

    private void movesHugeTensors() {
        long bytes = (1L << 31) + 8;
        try (Communicator world = collectives.open(host, OVER_MPI);
                Buffer buffer = host.allocateZeroed(bytes);
                Buffer first = buffer.slice(0, 4);
                Buffer last = buffer.slice(bytes - 4, 4);
                Tensor octets = buffer.tensor(DataType.UINT8, bytes);
                Tensor ints = buffer.tensor(DataType.INT32, bytes / 4)) {
            first.write(new int[] {rank + 1});
            last.write(new int[] {rank + 10});
            world.broadcast(octets, 1);
            world.allReduce(ints, ReduceOp.SUM);
            if (rank == 0) {
                world.send(octets, 1);
            } else {
                buffer.fill((byte) 0);
                world.receive(octets, 0);
            }
            assertThat(first.toIntArray()).containsExactly(4);
            assertThat(last.toIntArray()).containsExactly(22);
        }
    }

    private static Status status(Hotbay hotbay) throws Exception {
        return Support.status(hotbay, "mpi");
    }
}
