package dev.hotbay.itests.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.core.DiskFullException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Knob;
import dev.hotbay.emulators.Live;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.Storage.Mode;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import dev.hotbay.storage.spi.DirectStorage;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The storage service over each vendor's real bundles, on its emulator. */
@ParameterizedClass
@EnumSource(names = {"CUDA", "ROCM"})
@Timeout(120)
class DirectStorageTest {
    private static final byte[] DATA = pattern(3 * 4096);
    private static EmulatedStack stack;

    @Parameter
    Emulator vendor;

    @TempDir
    Path folder;

    private StorageFile file;
    private Buffer buffer;
    private DeviceStream stream;

    @BeforeParameterizedClassInvocation
    static void start(Emulator vendor) {
        stack = new EmulatedStack(vendor, Map.of("storage.hipfile.async", "true"));
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        if (stack != null) {
            stack.close();
        }
    }

    @BeforeEach
    void open() throws IOException {
        vendor.reset();
        vendor.set(Knob.NEEDS_O_DIRECT, 1);
        file = stack.open(Files.write(folder.resolve("data"), DATA), Mode.WRITE);
        buffer = stack.allocateAligned(DATA.length);
        stream = stack.device.newStream();
    }

    @AfterEach
    void nothingStaysRegistered() {
        vendor.releaseAll();
        List.<Runnable>of(file::close, buffer::close, stream::close).forEach(Runnable::run);
        stack.awaitNothingHeld();
        assertThat(vendor.misuse()).isEmpty();
    }

    @Test
    void theVendorGetsTheBuffersOwnAddressAndTheFileIsRegisteredOnce() {
        for (Submission read : List.of(await(file.read(0, buffer)), await(file.read(0, buffer, stream)))) {
            assertThat(read.bytesDone()).isEqualTo(DATA.length);
            assertThat(read.route().kind()).isEqualTo(stack.bestKind());
        }
        assertThat(buffer.toByteArray()).isEqualTo(DATA);
        assertThat(vendor.lastArguments(stack.call("Read"))[1]).isEqualTo(buffer.address());
        assertThat(vendor.lastArguments(stack.call("ReadAsync"))[1]).isEqualTo(buffer.address());
        assertThat(vendor.calls(stack.call("Read"))).isOne();
        assertThat(vendor.calls(stack.call("HandleRegister"))).isOne();
        assertThat(vendor.live(Live.FILE_DRIVERS)).isOne();
    }

    @Test
    void shortTransfersAreContinuedBeforeLaterWorkRuns() {
        vendor.set(Knob.TRANSFER_LIMIT, 4096);
        await(file.read(0, buffer));
        assertThat(buffer.toByteArray()).isEqualTo(DATA);
        assertThat(vendor.calls(stack.call("Read"))).isEqualTo(3);

        stream.fill(buffer, (byte) 0);
        file.read(0, buffer, stream);
        assertThat(await(file.write(DATA.length, buffer, stream)).bytesDone()).isEqualTo(DATA.length);
        byte[] written = new byte[DATA.length];
        file.readFully(DATA.length, MemorySegment.ofArray(written));
        assertThat(written).isEqualTo(DATA);
    }

    @Test
    void aRegisteredBufferIsNamedByItsBaseAndOnlyDeviceMemoryRegisters() {
        try (Lease _ = stack.storage.register(buffer);
                Lease _ = stack.storage.register(stream);
                Buffer part = buffer.slice(4096, 4096);
                Buffer pinned = stack.device.allocatePinned(8)) {
            await(file.read(8192, part));
            assertThat(Arrays.copyOfRange(vendor.lastArguments(stack.call("Read")), 1, 5))
                    .containsExactly(buffer.address(), 4096, 8192, 4096);
            assertThat(part.toByteArray()).isEqualTo(Arrays.copyOfRange(DATA, 8192, 3 * 4096));
            assertThat(vendor.lastArguments(stack.call("StreamRegister"))).startsWith(stream.handle(), 0x7);
            assertThatIllegalStateException().isThrownBy(() -> stack.storage.register(buffer));
            assertThatIllegalArgumentException().isThrownBy(() -> stack.storage.register(pinned));
        }
    }

    @Test
    void aDroppedSubmissionKeepsItsArgumentsBufferAndFile() {
        buffer.fill((byte) 7);
        Lease registration = stack.storage.register(buffer);
        vendor.stall(stream.handle());
        file.write(DATA.length, buffer, stream);
        List.<Runnable>of(registration::close, buffer::close, file::close, System::gc)
                .forEach(Runnable::run);
        assertThat(vendor.live()).containsEntry(Live.FILE_HANDLES, 1L).containsEntry(Live.FILE_BUFFERS, 1L);
        assertThat(file.path()).hasSize(DATA.length);

        vendor.releaseAll();
        stream.synchronize();
        assertThat(file.path()).hasSize(2L * DATA.length).binaryContent().endsWith(7, 7);
        assertThat(vendor.calls(stack.call("Write"))).isZero();
    }

    @Test
    void aRefusalAtRegistrationIsStagedWithItsReason() {
        vendor.fail(stack.call("HandleRegister"), 5027);
        assertStaged(file.read(0, buffer), stack.call("HandleRegister"), "5027");
    }

    @Test
    void aRefusalAtTheReadIsStagedWithItsReason() {
        vendor.set(Knob.TRANSFER_ERROR, 22);
        assertStaged(file.read(0, buffer), stack.call("Read"), "EINVAL");
        stream.fill(buffer, (byte) 0);
        assertStaged(file.read(0, buffer, stream), stack.call("Read"), "EINVAL");
    }

    @Test
    void aRefusalAtOpenIsStagedWithItsReason() throws IOException {
        Path refusesDirectIo = Path.of("/proc/version");
        try (StorageFile version = stack.open(refusesDirectIo, Mode.READ);
                Buffer start = buffer.slice(0, 13)) {
            Route route = await(version.read(0, start)).route();
            assertThat(start.toByteArray()).isEqualTo(Arrays.copyOf(Files.readAllBytes(refusesDirectIo), 13));
            assertThat(route.kind()).isEqualTo(Route.Kind.STAGED);
            assertThat(route.reason()).contains("O_DIRECT");
        }
    }

    @Test
    void aRefusedStreamCallIsMadeUpForByBlockingOnes() {
        vendor.fail(stack.call("ReadAsync"), 5022);
        Route route = await(file.read(0, buffer, stream)).route();
        assertThat(buffer.toByteArray()).isEqualTo(DATA);
        assertThat(route.kind()).isEqualTo(stack.bestKind());
        assertThat(route.reason()).contains(stack.call("ReadAsync"), "5022");
    }

    @Test
    void aProviderThatHangsWhileItOpensCanStillLeave() throws Exception {
        assumeTrue(vendor == Emulator.CUDA, "It is the same for every vendor, and waits out a time limit.");
        stack.provider().stop();
        var entered = new CompletableFuture<Void>();
        var gate = new CompletableFuture<Void>();
        var slow = (DirectStorage) Proxy.newProxyInstance(
                DirectStorage.class.getClassLoader(),
                new Class<?>[] {DirectStorage.class},
                (self, method, arguments) -> switch (method.getName()) {
                    case "name", "toString", "describe" -> "slow";
                    case "deviceKind" -> vendor.kind();
                    case "whyUnavailable" -> Optional.empty();
                    case "hashCode" -> 0;
                    case "equals" -> System.identityHashCode(self) == System.identityHashCode(arguments[0]);
                    default -> {
                        entered.complete(null);
                        gate.join();
                        throw new StorageException("it would not open");
                    }
                });
        var registration = stack.hotbay.context().registerService(DirectStorage.class, slow, null);
        try {
            var read = CompletableFuture.supplyAsync(() -> file.read(0, buffer), Thread.ofPlatform()::start);
            entered.join();
            registration.unregister();
            assertStaged(file.read(0, buffer), "no direct storage provider");
            gate.complete(null);
            assertStaged(read.join(), "it would not open");
        } finally {
            gate.complete(null);
            stack.provider().start();
        }
    }

    @Test
    void aFullDiskIsNotHiddenByAFallback() {
        vendor.set(Knob.TRANSFER_ERROR, 28);
        assertThatThrownBy(file.write(0, buffer)::await).isInstanceOf(DiskFullException.class);
        assertThatThrownBy(file.write(0, buffer, stream)::await).isInstanceOf(DiskFullException.class);
    }

    @Test
    void aSettingMakesEveryFallbackAnError() throws Exception {
        vendor.failAlways(stack.call("HandleRegister"), 5027);
        try (var _ = stack.requireDirect(() -> await(file.read(0, buffer)))) {
            // hipFile may fall back unseen, which is refused before the file is even registered.
            assertThatThrownBy(() -> file.read(0, buffer))
                    .isInstanceOf(StorageException.class)
                    .hasMessageContainingAll("storage.direct=required", vendor == Emulator.CUDA ? "5027" : "unseen");
        }
    }

    @Test
    void aProviderLeavesAfterItsQueuedWorkAndIsUsedAgainWhenItReturns() throws Exception {
        try (Lease _ = stack.storage.register(buffer)) {
            vendor.stall(stream.handle());
            Submission queued = file.read(0, buffer, stream);
            stack.provider().stop();
            assertThat(vendor.live(Live.FILE_DRIVERS)).isOne();
            vendor.releaseAll();
            assertThat(await(queued).route().kind()).isEqualTo(stack.bestKind());
            assertThat(buffer.toByteArray()).isEqualTo(DATA);
            EmulatedStack.eventually(() -> assertThat(vendor.live())
                    .doesNotContainKeys(Live.FILE_DRIVERS, Live.FILE_HANDLES, Live.FILE_BUFFERS));
            buffer.fill((byte) 0);
            assertStaged(file.read(0, buffer), "no direct storage provider");
        } finally {
            stack.provider().start();
        }
        assertThat(await(file.read(0, buffer)).route().kind()).isEqualTo(stack.bestKind());
    }

    @Test
    void aDriverThatWillNotOpenIsReportedAndTriedAgainOnARescan() throws Exception {
        stack.provider().stop();
        stack.provider().start();
        vendor.fail(stack.call("DriverOpen"), 5001);
        assertStaged(file.read(0, buffer), stack.call("DriverOpen"), "5001");
        assertStaged(file.read(0, buffer), "5001");
        var source = (StatusSource) stack.storage;
        assertThat(source.status())
                .anyMatch(status -> !status.available()
                        && status.detail().contains("5001")
                        && status.detail()
                                .contains("Revision " + stack.provider().getVersion()));

        source.rescan();
        assertThat(await(file.read(0, buffer)).route().kind()).isEqualTo(stack.bestKind());
    }

    @Test
    void aFailureOfEachStorageCallIsAClearErrorOrAReportedFallback() {
        for (String name : List.of(
                "HandleRegister", "BufRegister", "StreamRegister", "Read", "Write", "ReadAsync", "WriteAsync")) {
            String call = stack.call(name);
            vendor.fail(call, 5030);
            buffer.fill((byte) 0);
            String told;
            try (StorageFile again = stack.open(file.path(), Mode.WRITE);
                    Lease _ = stack.storage.register(buffer);
                    Lease _ = stack.storage.register(stream)) {
                told = "" + await(again.read(0, buffer)).route()
                        + await(again.write(0, buffer)).route()
                        + await(again.read(0, buffer, stream)).route()
                        + await(again.write(0, buffer, stream)).route();
            } catch (HotbayException e) {
                assertThat(e.code()).hasValue(5030);
                told = e.getMessage();
            }
            assertThat(told).contains(call, "5030");
            assertThat(file.path()).hasBinaryContent(DATA);
        }
    }

    private void assertStaged(Submission read, String... reason) {
        assertThat(await(read).route().kind()).isEqualTo(Route.Kind.STAGED);
        assertThat(read.route().reason()).contains(reason);
        assertThat(read.bytesDone()).isEqualTo(DATA.length);
        assertThat(buffer.toByteArray()).isEqualTo(DATA);
    }

    private static Submission await(Submission transfer) {
        transfer.await();
        return transfer;
    }

    static byte[] pattern(int length) {
        byte[] bytes = new byte[length];
        for (int at = 0; at < length; at++) {
            bytes[at] = (byte) (at % 251);
        }
        return bytes;
    }
}
