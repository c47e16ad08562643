package dev.hotbay.itests.transports;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.hotbay.Hotbay;
import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.SplittableTransport;
import dev.hotbay.conformance.Conformance;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Status;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.itests.Upgrade;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** One rank of a job of {@link MpiTest} or {@link MpiLeavingTest}. */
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
                    reportTheThreadThatFinalizes();
                    // A second Hotbay, with class loaders of its own, finds MPI running.
                    yield run(Map.of("collective.mpi.piece_bytes", "1KiB"), self -> {
                        self.givesRightResults();
                        new MpiGroups(self.hotbay).splitAndUpgrade();
                    });
                }
                case "failures" -> run(Map.of(), self -> self.fails(Path.of(arguments[1])));
                case "leaving" -> run(Map.of(), self -> self.leaves(Path.of(arguments[1])));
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
        Conformance kit = hotbay.service(Conformance.class);
        List<Conformance.Result> results = kit.checkNames().stream()
                .filter(name -> name.startsWith("collective."))
                .map(name -> kit.runCheck("host:0", name).result())
                .toList();
        assertThat(results).noneMatch(result -> result.outcome() == Conformance.Outcome.FAILED);
        assertThat(results)
                .filteredOn(result -> result.outcome() == Conformance.Outcome.PASSED)
                .hasSizeGreaterThan(9);
        keepsTheJvmsSignalHandlers();
        new MpiGroups(hotbay).sendOverTheLink();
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

    /** MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF, which calls back on its thread. */
    @SuppressWarnings("restricted")
    private static void reportTheThreadThatFinalizes() throws Throwable {
        boolean openMpi = System.getenv("OMPI_COMM_WORLD_SIZE") != null;
        SymbolLookup mpi = SymbolLookup.libraryLookup(openMpi ? "libmpi.so.40" : "libmpich.so.12", Arena.global());
        Linker linker = Linker.nativeLinker();
        FunctionDescriptor fourWords = FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
        MethodHandle isMain =
                linker.downcallHandle(mpi.findOrThrow("MPI_Is_thread_main"), FunctionDescriptor.of(JAVA_INT, ADDRESS));
        MethodHandle report = MethodHandles.lookup()
                .findStatic(MpiRank.class, "reportThread", MethodType.methodType(int.class, MethodHandle.class))
                .bindTo(isMain);
        MemorySegment onDelete = linker.upcallStub(report, FunctionDescriptor.of(JAVA_INT), Arena.global());
        MemorySegment key = Arena.global().allocate(JAVA_INT);
        long self = openMpi ? mpi.findOrThrow("ompi_mpi_comm_self").address() : 0x44000001;
        long noCopy = openMpi ? mpi.findOrThrow("OMPI_C_MPI_COMM_NULL_COPY_FN").address() : 0;
        linker.downcallHandle(mpi.findOrThrow("MPI_Comm_create_keyval"), fourWords)
                .invoke(noCopy, onDelete.address(), key.address(), 0L);
        linker.downcallHandle(mpi.findOrThrow("MPI_Comm_set_attr"), fourWords)
                .invoke(self, (long) key.get(JAVA_INT, 0), 0L, 0L);
    }

    @SuppressWarnings("unused") // An upcall.
    private static int reportThread(MethodHandle isMain) throws Throwable {
        MemorySegment answer = Arena.global().allocate(JAVA_INT);
        isMain.invoke(answer);
        System.out.println("finalised on " + (answer.get(JAVA_INT, 0) != 0 ? "the main" : "another") + " thread");
        return 0;
    }

    /** Each failure disables MPI in its rank, so each has a rank of its own. */
    private void fails(Path folder) throws Exception {
        // Meeting by name needs a job id that is the same on both hosts.
        collectives
                .open(host, Membership.named("by name", rank, 3).withTimeout(Duration.ofMinutes(1)))
                .close();
        Communicator world = collectives.open(host, OVER_MPI);
        Communicator aborted = collectives.open(host, OVER_MPI);
        switch (rank) {
            case 0 -> runsOutOfTime(world);
            case 1 -> {
                aborted.abort();
                isInterrupted(world);
            }
            default -> assertThatThrownBy(aborted::barrier).hasMessageContaining("Rank 1 gave up");
        }
        exitTogether(folder);
    }

    /** Rank 1 waits for a transport that stops on rank 0. Ranks 0 and 2 then wait in a split that rank 1 never joins. */
    private void leaves(Path folder) throws Exception {
        Communicator world = collectives.open(host, OVER_MPI);
        // A communicator enters MPI's split only once every rank has come, so this goes to the transport itself.
        SplittableTransport transport = connectToMpi();
        FutureTask<?> split = new FutureTask<>(() -> transport.split(0, rank, Duration.ofMinutes(1)));
        // Connecting has waited for every rank, so none is still in a call on the world that rank 0 now aborts.
        switch (rank) {
            case 0 -> {
                Upgrade.find(hotbay, "collective.mpi").stop();
                assertThatThrownBy(world::barrier).isInstanceOf(UnavailableException.class);
                Support.eventually(() -> assertThat(folder.resolve("done-1")).exists());
                Thread.ofVirtual().start(split);
                Support.eventually(() -> assertThat(Thread.getAllStackTraces().keySet())
                        .anyMatch(thread -> thread.getName().equals("hotbay-mpi-split")));
                transport.abort();
                assertThatThrownBy(split::get).hasMessageContaining("was aborted");
            }
            case 1 -> assertThatThrownBy(world::barrier).hasMessageContaining("Rank 0 gave up");
            default -> {
                split.run();
                assertThatThrownBy(split::get).hasMessageContaining("Rank 0 gave up");
            }
        }
        exitTogether(folder);
    }

    private SplittableTransport connectToMpi() throws Exception {
        Map<String, Object> facts = Map.of("rank", rank, "size", 3, "timeout", Duration.ofMinutes(1));
        Roster roster = (Roster) Proxy.newProxyInstance(
                Roster.class.getClassLoader(),
                new Class<?>[] {Roster.class},
                (_, method, _) -> facts.get(method.getName()));
        return hotbay.context().getServiceReferences(CollectiveProvider.class, null).stream()
                .map(hotbay.context()::getService)
                .filter(provider -> provider.name().equals("mpi"))
                .map(provider -> (SplittableTransport) provider.connect(roster))
                .findFirst()
                .orElseThrow();
    }

    private void exitTogether(Path folder) throws IOException {
        // The first rank to exit ends the job.
        System.out.println("rank " + rank + " passed");
        Files.createFile(folder.resolve("done-" + rank));
        Support.eventually(() -> assertThat(folder.toFile().list()).hasSize(3));
        // MPI can no longer be finalised, and after an exit status of 0 Hydra would leave the other host's rank
        // waiting.
        System.exit(1);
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
