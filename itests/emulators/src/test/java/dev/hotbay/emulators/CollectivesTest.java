package dev.hotbay.emulators;

import static dev.hotbay.emulators.Library.OUT;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Two ranks on two devices, both driven from one thread. */
@Timeout(60)
class CollectivesTest extends OnCuda {
    private static final int IN_PROGRESS = 7;
    private static final int INT8 = 0;
    private static final int FLOAT16 = 6;
    private static final int SUM = 0;
    private static final int AVERAGE = 4;
    private static final int BYTES = 400_000;

    private final long[] comms = new long[2];
    private final long[] streams = new long[2];
    private final long[] buffers = new long[2];
    private Library nccl;

    @BeforeEach
    void join() throws Throwable {
        nccl = new Library(EMULATOR.collectiveLibrary());
        MemoryLayout idLayout = MemoryLayout.structLayout(MemoryLayout.sequenceLayout(128, JAVA_BYTE));
        MethodHandle init = Linker.nativeLinker()
                .downcallHandle(
                        SymbolLookup.libraryLookup(EMULATOR.collectiveLibrary(), Arena.global())
                                .findOrThrow("ncclCommInitRankConfig"),
                        FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT, idLayout, JAVA_INT, ADDRESS));
        MemorySegment id = Library.bytes(128, 0);
        MemorySegment nonBlocking = Library.words(24, 0xcafebeefL, 0);
        nccl.ok("ncclGetUniqueId", id.address());
        for (int rank = 0; rank < 2; rank++) {
            use(rank);
            MemorySegment comm = Library.words(0);
            assertThat((int) init.invokeExact(comm, 2, id, rank, nonBlocking)).isEqualTo(IN_PROGRESS);
            comms[rank] = comm.get(JAVA_LONG, 0);
            streams[rank] = newStream();
            buffers[rank] = allocate(BYTES);
        }
        for (int rank = 0; rank < 2; rank++) {
            int own = rank;
            later(() -> nccl.ok("ncclCommAbort", comms[own]));
            settle(rank, IN_PROGRESS);
        }
    }

    @Test
    void sumsHalvesAsTheJdkRoundsThem() {
        Random random = new Random(1);
        ByteBuffer[] inputs = new ByteBuffer[2];
        for (int rank = 0; rank < 2; rank++) {
            inputs[rank] = ByteBuffer.allocate(BYTES).order(ByteOrder.nativeOrder());
            random.nextBytes(inputs[rank].array());
            EMULATOR.write(buffers[rank], inputs[rank].array());
            allReduce(rank, BYTES / 2, FLOAT16, SUM);
        }
        ByteBuffer sums = ByteBuffer.wrap(result(1, BYTES)).order(ByteOrder.nativeOrder());

        assertThat(IntStream.range(0, BYTES / 2).map(i -> 2 * i).filter(at -> {
                    float exact = half(inputs[0], at) + half(inputs[1], at);
                    return Float.compare(half(sums, at), Float.float16ToFloat(Float.floatToFloat16(exact))) != 0;
                }))
                .isEmpty();
        assertThat(EMULATOR.lastArguments("ncclAllReduce")[0]).isEqualTo(buffers[1]);
    }

    @Test
    void integerAverageTruncatesTowardZero() {
        EMULATOR.write(buffers[0], new byte[] {4, 3, -3});
        EMULATOR.write(buffers[1], new byte[] {8, 4, -4});
        allReduce(0, 3, INT8, AVERAGE);
        allReduce(1, 3, INT8, AVERAGE);
        assertThat(result(0, 3)).containsExactly(6, 3, -3);
    }

    @Test
    void groupSendsAndReceivesAtOnce() {
        int half = BYTES / 2;
        for (int rank = 0; rank < 2; rank++) {
            EMULATOR.write(buffers[rank], Library.bytes(half, rank + 1).toArray(JAVA_BYTE));
            nccl.ok("ncclGroupStart");
            nccl.ok("ncclSend", buffers[rank], half, INT8, 1 - rank, comms[rank], streams[rank]);
            nccl.ok("ncclRecv", buffers[rank] + half, half, INT8, 1 - rank, comms[rank], streams[rank]);
            settle(rank, nccl.code("ncclGroupEnd"));
        }
        cuda.ok("cuStreamSynchronize", streams[0]);
        assertThat(EMULATOR.read(buffers[0] + half, half)).containsOnly(2);
    }

    @Test
    void hangsWithoutItsPeerUntilAborted() throws InterruptedException {
        allReduce(0, 1, INT8, SUM);
        TimeUnit.MILLISECONDS.sleep(50);
        assertThat(cuda.code("cuStreamQuery", streams[0])).isEqualTo(600);

        nccl.ok("ncclCommAbort", comms[0]);
        comms[0] = 0;
        cuda.ok("cuStreamSynchronize", streams[0]);
    }

    @Test
    void abortWaitsForGraphsThatCapturedTheCommunicator() throws InterruptedException {
        cuda.ok("cuStreamBeginCapture_v2", streams[0], RELAXED);
        allReduce(0, 1, INT8, SUM);
        long graph = instantiate(streams[0]);
        long comm = comms[0];
        comms[0] = 0;
        CompletableFuture<Void> abort =
                CompletableFuture.runAsync(() -> nccl.ok("ncclCommAbort", comm), work -> new Thread(work).start());
        TimeUnit.MILLISECONDS.sleep(50);
        assertThat(abort).isNotDone();

        cuda.ok("cuGraphExecDestroy", graph);
        abort.join();
    }

    private void allReduce(int rank, int count, int type, int op) {
        settle(
                rank,
                nccl.code("ncclAllReduce", buffers[rank], buffers[rank], count, type, op, comms[rank], streams[rank]));
    }

    private void settle(int rank, int code) {
        long state = code;
        while (state == IN_PROGRESS) {
            state = nccl.get("ncclCommGetAsyncError", comms[rank], OUT);
        }
        assertThat(state).isZero();
    }

    private byte[] result(int rank, int length) {
        cuda.ok("cuStreamSynchronize", streams[rank]);
        return EMULATOR.read(buffers[rank], length);
    }

    private static float half(ByteBuffer halves, int at) {
        return Float.float16ToFloat(halves.getShort(at));
    }
}
