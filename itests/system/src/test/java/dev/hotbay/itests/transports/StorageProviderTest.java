package dev.hotbay.itests.transports;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.Hotbay;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Knob;
import dev.hotbay.emulators.Live;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.cufile.internal.CuFileStorage;
import dev.hotbay.storage.hipfile.internal.HipFileStorage;
import dev.hotbay.storage.spi.DirectStorage;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The cuFile and hipFile providers on their emulators, called as the storage bundle calls them. */
@ParameterizedClass
@EnumSource(
        value = Emulator.class,
        names = {"CUDA", "ROCM"})
class StorageProviderTest {
    private static final int BYTES = 8192;

    private static Hotbay hotbay;

    @Parameter
    Emulator vendor;

    private DirectStorage storage;
    private Device device;
    private DeviceStream stream;
    private Buffer buffer;
    private Path path;
    private Descriptor descriptor;
    private final byte[] contents = new byte[BYTES];

    @BeforeAll
    static void start() {
        hotbay = Hotbay.start(Support.emulating(Emulator.CUDA, Emulator.ROCM));
    }

    @AfterAll
    static void stop() {
        if (hotbay != null) {
            hotbay.close();
        }
    }

    @BeforeEach
    void prepare(@TempDir Path folder) throws IOException {
        vendor.reset();
        storage = over(vendor.storageLibrary().orElseThrow());
        device = hotbay.service(Devices.class).get(vendor.kind() + ":0");
        stream = device.newStream();
        buffer = device.allocateZeroed(BYTES);
        new Random(1).nextBytes(contents);
        path = Files.write(folder.resolve("data"), contents);
        descriptor = Descriptor.open(path);
    }

    @AfterEach
    void leavesNothingBehind() {
        storage.close();
        descriptor.close();
        buffer.close();
        stream.close();
        assertThat(vendor.live())
                .doesNotContainKeys(Live.FILE_DRIVERS, Live.FILE_HANDLES, Live.FILE_BUFFERS, Live.FILE_STREAMS);
        assertThat(vendor.misuse()).isEmpty();
    }

    @Test
    void theLibraryLoadsOnFirstNeedAndIsFoundWhenItAppears(@TempDir Path folder) throws IOException {
        Path later = folder.resolve("later.so");
        storage = over(later);
        assertThat(storage.whyUnavailable().orElseThrow())
                .contains(later + " was not found", "storage." + storage.name() + ".library");

        Files.createSymbolicLink(later, vendor.storageLibrary().orElseThrow());
        storage.rescan();

        assertThat(storage.whyUnavailable()).isEmpty();
        assertThat(storage.describe()).contains("later.so");
        assertThat(calls("DriverOpen")).isZero();
    }

    @Test
    void theDriverOpensOnceAndClosesOnce() {
        storage.open();
        storage.open();
        assertThat(calls("DriverOpen")).isOne();

        storage.close();
        storage.close();
        assertThat(calls("DriverClose")).isOne();
    }

    @Test
    void aDriverThatIsNotOpenIsNotClosed() {
        storage.close();

        assertThat(calls("DriverClose")).isZero();
    }

    @Test
    void aDriverThatSomethingElseOpenedIsNotClosed() {
        vendor.fail(symbol("DriverOpen"), 5026);

        storage.open();
        storage.close();

        assertThat(calls("DriverClose")).isZero();
    }

    @Test
    void aFileRegistersByItsDescriptorWhichOpensTheDriver() {
        long file = storage.registerFile(descriptor.number());

        assertThat(calls("DriverOpen")).isOne();
        assertThat(Arrays.copyOfRange(given("HandleRegister"), 2, 4)).containsExactly(1, descriptor.number());
        storage.deregisterFile(file);
        assertThat(given("HandleDeregister")).startsWith(file);
    }

    @Test
    void aBufferRegistersWithItsSizeAndDeregisters() {
        device.runForeign(() -> {
            storage.registerBuffer(buffer.address(), BYTES);
            storage.deregisterBuffer(buffer.address());
        });

        assertThat(given("BufRegister")).startsWith(buffer.address(), BYTES, 0);
        assertThat(given("BufDeregister")).startsWith(buffer.address());
    }

    @Test
    void aBufferThatIsNotDeviceMemoryIsRefused() {
        long host = Arena.ofAuto().allocate(BYTES).address();

        assertThatThrownBy(() -> device.runForeign(() -> storage.registerBuffer(host, BYTES)))
                .isInstanceOfSatisfying(
                        StorageException.class, e -> assertThat(e.code()).hasValue(5013));
    }

    @Test
    void aStreamRegistersWithFixedSizeAndOffsetsAndDeregisters() {
        long handle = stream.handle();
        device.runForeign(() -> {
            storage.registerStream(handle);
            storage.deregisterStream(handle);
        });

        assertThat(given("StreamRegister")).startsWith(handle, 0x7);
        assertThat(given("StreamDeregister")).startsWith(handle);
    }

    @Test
    void aReadOnAStreamReportsItsBytesOnceItHasRun() {
        MemorySegment cells = cells(4096, 512, 8);
        withFile(file -> {
            vendor.stall(stream.handle());
            stream.enqueueForeign(List.of(buffer), raw -> storage.readAsync(file, buffer.address(), at(cells), raw));
            assertThat(bytesDone(cells)).isZero();
            vendor.releaseAll();
            stream.synchronize();
            assertThat(given("ReadAsync")).startsWith(file, buffer.address()).contains(stream.handle());
        });

        assertThat(bytesDone(cells)).isEqualTo(4096);
        assertThat(Arrays.copyOfRange(buffer.toByteArray(), 8, 8 + 4096))
                .isEqualTo(Arrays.copyOfRange(contents, 512, 512 + 4096));
    }

    @Test
    void aWriteOnAStreamReachesTheFile() {
        MemorySegment cells = cells(2048, 512, 0);
        withFile(file -> stream.enqueueForeign(
                        List.of(buffer), raw -> storage.writeAsync(file, buffer.address(), at(cells), raw))
                .await());

        Arrays.fill(contents, 512, 512 + 2048, (byte) 0);
        assertThat(bytesDone(cells)).isEqualTo(2048);
        assertThat(path).hasBinaryContent(contents);
    }

    @Test
    void transfersWithoutAStreamTakeAnyOffsetAndLength() {
        withFile(file -> device.runForeign(() -> {
            assertThat(storage.read(file, buffer.address(), 1001, 7, 3)).isEqualTo(1001);
            assertThat(storage.write(file, buffer.address(), 1001, 5000, 3)).isEqualTo(1001);
            assertThat(storage.read(file, buffer.address(), 100, BYTES - 10, 0)).isEqualTo(10);
        }));

        System.arraycopy(contents, 7, contents, 5000, 1001);
        assertThat(path).hasBinaryContent(contents);
    }

    @Test
    void aFailureAtEachCallInTurnCarriesOperationCodeAndName() {
        MemorySegment cells = cells(1, 0, 0);
        long base = buffer.address();
        long raw = stream.handle();
        device.runForeign(() -> {
            failsOnce("DriverOpen", storage::open);
            failsOnce("HandleRegister", () -> storage.deregisterFile(storage.registerFile(descriptor.number())));
            failsOnce("BufRegister", () -> storage.registerBuffer(base, BYTES));
            failsOnce("StreamRegister", () -> storage.registerStream(raw));
        });
        withFile(file -> {
            device.runForeign(() -> {
                failsOnce("Read", () -> storage.read(file, base, 1, 0, 0));
                failsOnce("Write", () -> storage.write(file, base, 1, 0, 0));
                failsOnce("ReadAsync", () -> storage.readAsync(file, base, at(cells), raw));
                failsOnce("WriteAsync", () -> storage.writeAsync(file, base, at(cells), raw));
            });
            stream.mark().await();
        });
        device.runForeign(() -> {
            failsOnce("StreamDeregister", () -> storage.deregisterStream(raw));
            failsOnce("BufDeregister", () -> storage.deregisterBuffer(base));
        });
        failsOnce("DriverClose", storage::close);
    }

    @Test
    void anErrorOfTheFileSystemCarriesItsErrno() {
        vendor.set(Knob.TRANSFER_ERROR, 28);

        withFile(file -> assertThatThrownBy(
                        () -> device.runForeign(() -> storage.write(file, buffer.address(), 1, 0, 0)))
                .hasMessageContainingAll(symbol("Write"), "ENOSPC")
                .isInstanceOfSatisfying(
                        StorageException.class, e -> assertThat(e.code()).hasValue(28)));
    }

    @Test
    void aTransferThatFailsWhenItRunsIsExplained() {
        vendor.set(Knob.TRANSFER_ERROR, 5022);
        MemorySegment cells = cells(1, 0, 0);
        withFile(file -> stream.enqueueForeign(
                        List.of(buffer), raw -> storage.readAsync(file, buffer.address(), at(cells), raw))
                .await());

        assertThat(storage.asyncFailure(false, bytesDone(cells)))
                .hasMessageContainingAll(symbol("ReadAsync"), "5022", invalidValue());
        assertThat(storage.asyncFailure(true, -2))
                .hasMessageContaining(vendor == Emulator.CUDA ? "ENOENT" : "GPU driver's code 2");
        assertThat(storage.asyncFailure(true, -1).code()).as("-1 is not EPERM").isEmpty();
    }

    @Test
    void aLibraryWithoutStreamsLosesOnlyThose() {
        storage = over(vendor.without(vendor.storageLibrary().orElseThrow(), symbol("ReadAsync")));

        assertThat(storage.describe()).contains("without streams");
        withFile(file -> device.runForeign(() -> {
            assertThatThrownBy(() -> storage.readAsync(file, buffer.address(), at(cells(1, 0, 0)), 0))
                    .isInstanceOfSatisfying(
                            StorageException.class, e -> assertThat(e.code()).hasValue(5038));
            assertThat(storage.read(file, buffer.address(), 1, 0, 0)).isOne();
        }));
    }

    @Test
    void theDirectPathIsClaimedOnlyWhereItIsCertain() {
        assertThat(storage.mayFallBack(true)).isEqualTo(vendor == Emulator.ROCM);

        vendor.failAlways("cuFileDriverGetProperties", 0);
        assertThat(storage.mayFallBack(true)).isTrue();
    }

    @Test
    void cuFileIsRefusedWhereItsDriverWouldNeverOpen() {
        assumeTrue(
                vendor == Emulator.CUDA && !Files.exists(Path.of("/proc/modules")),
                "It needs a kernel without modules.");
        storage = new CuFileStorage(Map.of("library", vendor.storageLibrary().orElseThrow()));

        assertThatThrownBy(storage::open).isInstanceOf(StorageException.class).hasMessageContaining("/proc/modules");
        assertThat(calls("DriverOpen")).isZero();
    }

    /** The failed call has no effect, so it is made again. */
    private void failsOnce(String function, Runnable call) {
        vendor.fail(symbol(function), 5022);
        assertThatThrownBy(call::run, function)
                .hasMessageContainingAll(symbol(function), "5022", invalidValue())
                .isInstanceOfSatisfying(
                        StorageException.class, e -> assertThat(e.code()).hasValue(5022));
        call.run();
    }

    private void withFile(Consumer<Long> work) {
        long file = storage.registerFile(descriptor.number());
        try {
            work.accept(file);
        } finally {
            storage.deregisterFile(file);
        }
    }

    private DirectStorage over(Path library) {
        return vendor == Emulator.CUDA
                ? new CuFileStorage(Map.of("library", library, "check_kernel_modules", false))
                : new HipFileStorage(Map.of("library", library));
    }

    private String invalidValue() {
        return vendor == Emulator.CUDA ? "CU_FILE_INVALID_VALUE" : "hipFileInvalidValue";
    }

    private String symbol(String function) {
        return (vendor == Emulator.CUDA ? "cuFile" : "hipFile") + function;
    }

    private long calls(String function) {
        return vendor.calls(symbol(function));
    }

    private long[] given(String function) {
        return vendor.lastArguments(symbol(function));
    }

    static MemorySegment cells(long bytes, long fileOffset, long baseOffset) {
        return Arena.global().allocateFrom(JAVA_LONG, bytes, fileOffset, baseOffset, 0);
    }

    static DirectStorage.Cells at(MemorySegment cells) {
        long first = cells.address();
        return new DirectStorage.Cells(first, first + 8, first + 16, first + 24);
    }

    private static long bytesDone(MemorySegment cells) {
        return cells.getAtIndex(JAVA_LONG, 3);
    }
}
