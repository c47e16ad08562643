package dev.hotbay.emulators;

import static dev.hotbay.emulators.Library.OUT;
import static dev.hotbay.emulators.Library.words;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The strictness of the core, seen through the CUDA driver API. */
@Timeout(60)
class DriverTest extends OnCuda {
    private static final int INVALID_VALUE = 1;
    private static final int OUT_OF_MEMORY = 2;
    private static final int INVALID_CONTEXT = 201;
    private static final int INVALID_HANDLE = 400;
    private static final int NOT_READY = 600;
    private static final int ILLEGAL_ADDRESS = 700;
    private static final int CAPTURE_UNSUPPORTED = 900;
    private static final int CAPTURE_INVALIDATED = 901;
    private static final int CAPTURE_UNJOINED = 904;
    private static final long GRANULE = 2 << 20;

    @Test
    void hostCannotTouchDeviceMemory() throws IOException {
        assertThat(permissions(allocate(64))).startsWith("---");
    }

    @Test
    void refusesZeroBytesMissingContextsAndStaleHandles() {
        long out = words(0).address();
        assertThat(cuda.code("cuMemAlloc_v2", out, 0)).isEqualTo(INVALID_VALUE);
        assertThat(CompletableFuture.supplyAsync(
                                () -> cuda.code("cuMemAlloc_v2", out, 8), work -> new Thread(work).start())
                        .join())
                .isEqualTo(INVALID_CONTEXT);
        assertThat(EMULATOR.misuse()).contains("cuMemAlloc_v2: no live context is current");
        assertThat(cuda.code("cuMemsetD8Async", allocate(8), 0, 9, stream)).isEqualTo(INVALID_VALUE);

        long stale = cuda.get("cuStreamCreate", OUT, 1);
        cuda.ok("cuStreamDestroy_v2", stale);
        newStream();
        assertThat(cuda.code("cuStreamQuery", stale)).isEqualTo(INVALID_HANDLE);
    }

    @Test
    void runsOutOfMemoryAndCountsWhatIsAlive() {
        EMULATOR.set(Knob.DEVICE_BYTES, 1000);
        allocate(600);
        assertThat(cuda.code("cuMemAlloc_v2", words(0).address(), 600)).isEqualTo(OUT_OF_MEMORY);
        assertThat(EMULATOR.live())
                .isEqualTo(
                        Map.of(Live.CONTEXTS, 1L, Live.STREAMS, 1L, Live.DEVICE_BLOCKS, 1L, Live.DEVICE_BYTES, 600L));
        assertThat(Emulator.ROCM.live()).isEmpty();
    }

    @Test
    void streamsRunLaterAndWaitForEvents() {
        long source = allocate(4);
        long other = newStream();
        long event = newEvent();
        MemorySegment result = Library.bytes(4, 0);
        EMULATOR.stall(stream);
        cuda.ok("cuMemsetD8Async", source, 7, 4, stream);
        cuda.ok("cuEventRecord", event, stream);
        cuda.ok("cuStreamWaitEvent", other, event, 0);
        cuda.ok("cuMemcpyAsync", result.address(), source, 4, other);
        assertThat(cuda.code("cuEventQuery", event)).isEqualTo(NOT_READY);
        assertThat(cuda.code("cuStreamQuery", other)).isEqualTo(NOT_READY);

        EMULATOR.release(stream);
        cuda.ok("cuStreamSynchronize", other);
        assertThat(result.toArray(JAVA_BYTE)).containsOnly(7);
    }

    @Test
    void legacyStreamWaitsForBlockingStreamsOnly() {
        long memory = allocate(1);
        EMULATOR.stall(stream);
        cuda.ok("cuMemsetD8Async", memory, 1, 1, stream);
        cuda.ok("cuStreamSynchronize", 1);

        long blocking = cuda.get("cuStreamCreate", OUT, 0);
        EMULATOR.stall(blocking);
        cuda.ok("cuMemsetD8Async", memory, 2, 1, blocking);
        assertThat(cuda.code("cuStreamQuery", 1)).isEqualTo(NOT_READY);
        cuda.ok("cuStreamDestroy_v2", blocking);
    }

    @Test
    void graphRunsOnlyWhenLaunched() {
        long memory = allocate(2);
        EMULATOR.write(memory, new byte[] {0, 0});
        cuda.ok("cuStreamBeginCapture_v2", stream, RELAXED);
        cuda.ok("cuMemsetD8Async", memory, 9, 2, stream);
        allocate(8);
        long graph = instantiate(stream);
        cuda.ok("cuStreamSynchronize", stream);
        assertThat(EMULATOR.read(memory, 2)).containsOnly(0);

        cuda.ok("cuGraphLaunch", graph, stream);
        cuda.ok("cuGraphExecDestroy", graph);
        cuda.ok("cuStreamSynchronize", stream);
        assertThat(EMULATOR.read(memory, 2)).containsOnly(9);
    }

    @Test
    void illegalCallsInvalidateACapture() {
        long out = words(0).address();
        cuda.ok("cuStreamBeginCapture_v2", stream, RELAXED);
        assertThat(cuda.code("cuCtxSynchronize")).isEqualTo(CAPTURE_UNSUPPORTED);
        assertThat(cuda.code("cuStreamEndCapture", stream, out)).isEqualTo(CAPTURE_INVALIDATED);

        cuda.ok("cuStreamBeginCapture_v2", stream, 0);
        assertThat(cuda.code("cuMemAlloc_v2", out, 8)).isEqualTo(CAPTURE_UNSUPPORTED);
        assertThat(cuda.code("cuStreamEndCapture", stream, out)).isEqualTo(CAPTURE_INVALIDATED);

        long fork = newStream();
        long event = newEvent();
        cuda.ok("cuStreamBeginCapture_v2", stream, RELAXED);
        cuda.ok("cuEventRecord", event, stream);
        cuda.ok("cuStreamWaitEvent", fork, event, 0);
        cuda.ok("cuMemsetD8Async", allocate(1), 0, 1, fork);
        assertThat(cuda.code("cuStreamEndCapture", stream, out)).isEqualTo(CAPTURE_UNJOINED);
    }

    @Test
    void replayOnFreedMemoryLosesTheDevice() {
        long memory = cuda.get("cuMemAlloc_v2", OUT, 8);
        cuda.ok("cuStreamBeginCapture_v2", stream, RELAXED);
        cuda.ok("cuMemsetD8Async", memory, 0, 8, stream);
        long graph = instantiate(stream);
        cuda.ok("cuMemFree_v2", memory);
        cuda.ok("cuGraphLaunch", graph, stream);

        assertThat(cuda.code("cuStreamSynchronize", stream)).isEqualTo(ILLEGAL_ADDRESS);
        assertThat(cuda.code("cuGraphExecDestroy", graph)).isEqualTo(ILLEGAL_ADDRESS);
        assertThat(EMULATOR.misuse()).contains("queued work: its memory was freed before it ran");
    }

    @Test
    void failsCallsByNameOrByNumber() {
        EMULATOR.fail("cuMemAlloc", OUT_OF_MEMORY);
        assertThat(cuda.code("cuMemAlloc_v2", words(0).address(), 24)).isEqualTo(OUT_OF_MEMORY);
        assertThat(EMULATOR.lastArguments("cuMemAlloc")[1]).isEqualTo(24);
        allocate(8);
        assertThat(EMULATOR.calls("cuMemAlloc_v2")).isEqualTo(2);

        EMULATOR.failNth(2);
        cuda.ok("cuStreamQuery", stream);
        assertThat(cuda.code("cuCtxSynchronize")).isNotZero();
        assertThat(EMULATOR.failedCall()).contains("cuCtxSynchronize");

        EMULATOR.loseAt("cuStreamQuery");
        assertThat(cuda.code("cuStreamQuery", stream)).isEqualTo(ILLEGAL_ADDRESS);
        assertThat(cuda.code("cuCtxSynchronize")).isEqualTo(ILLEGAL_ADDRESS);
    }

    @Test
    void hollowCallsDoNothing() {
        long memory = allocate(1);
        EMULATOR.write(memory, new byte[] {3});
        EMULATOR.set(Knob.HOLLOW, 1);
        cuda.ok("cuMemsetD8Async", memory, 4, 1, stream);
        cuda.ok("cuStreamSynchronize", stream);
        assertThat(EMULATOR.read(memory, 1)).containsOnly(3);
    }

    @Test
    void variantLacksASymbolAndSharesTheState() {
        Library old = new Library(EMULATOR.without(EMULATOR.driverLibrary(), "cuGraphLaunch"));
        old.ok("cuStreamQuery", stream);
        assertThatThrownBy(() -> old.code("cuGraphLaunch")).hasStackTraceContaining("NoSuchElementException");
    }

    @Test
    void mappedHostPagesNeedAccessFromEachSide() throws IOException {
        long pinnedOnHostNuma = words(1, 3, 0, 0).address();
        long range = cuda.get("cuMemAddressReserve", OUT, 2 * GRANULE, 0, 0, 0);
        long block = cuda.get("cuMemCreate", OUT, GRANULE, pinnedOnHostNuma, 0);
        cuda.ok("cuMemMap", range, GRANULE, 0, block, 0);
        cuda.ok("cuMemRelease", block);
        assertThat(permissions(range)).startsWith("---");
        assertThat(cuda.code("cuMemsetD8Async", range, 5, 1, stream)).isEqualTo(INVALID_VALUE);

        cuda.ok("cuMemSetAccess", range, GRANULE, words(3, 3).address(), 1);
        cuda.ok("cuMemSetAccess", range, GRANULE, words(1, 3).address(), 1);
        cuda.ok("cuMemsetD8Async", range, 5, 1, stream);
        cuda.ok("cuStreamSynchronize", stream);
        assertThat(MemorySegment.ofAddress(range).reinterpret(1).get(JAVA_BYTE, 0))
                .isEqualTo((byte) 5);
        cuda.ok("cuMemUnmap", range, GRANULE);
        cuda.ok("cuMemAddressFree", range, 2 * GRANULE);
    }

    private static String permissions(long address) throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .map(line -> line.split("[ -]", 3))
                .filter(parts -> Long.compareUnsigned(Long.parseUnsignedLong(parts[1], 16), address) > 0)
                .findFirst()
                .orElseThrow()[2];
    }
}
