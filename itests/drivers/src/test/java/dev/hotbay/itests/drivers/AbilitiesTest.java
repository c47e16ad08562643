package dev.hotbay.itests.drivers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.device.spi.BatchedCopies;
import dev.hotbay.device.spi.BlockingWaits;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.StreamQueries.CaptureStatus;
import dev.hotbay.device.spi.StridedCopies;
import dev.hotbay.emulators.Cost;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Knob;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What each operation costs, and the abilities that may decline. */
class AbilitiesTest extends OnEmulators {
    @ParameterizedTest
    @CsvSource({"CUDA, 4, 3", "ROCM, 4, 3", "ASCEND, 2, 4"})
    void anOperationMakesFewCalls(Vendor vendor, int toFill, int toPoll) {
        try (OpenDevice device = new OpenDevice(vendor)) {
            long memory = device.memory(new byte[8]);
            long event = device.event();
            Runnable fill = () -> device.driver.fill(device.context, memory, (byte) 1, 8, device.stream);
            assertThat(device.callsOf(fill)).isEqualTo(toFill);
            assertThat(device.callsOf(() -> device.streams.isEventDone(device.context, event)))
                    .isEqualTo(toPoll);
            device.driver.withContext(device.context, () -> {
                assertThat(device.callsOf(fill)).isEqualTo(1);
                assertThat(device.callsOf(() -> device.streams.recordEvent(device.context, event, device.stream)))
                        .isEqualTo(1);
            });
            vendor.setCurrentContext(device.context);
            assertThat(device.callsOf(fill)).isEqualTo(2);
        }
    }

    @ParameterizedTest
    @EnumSource
    void foreignCodeThatSwitchesContextsCanStillQueueWork(Vendor vendor) {
        try (OpenDevice device = new OpenDevice(vendor)) {
            long other = device.keep(device.driver.openContext(2));
            long memory = device.memory(new byte[8]);
            vendor.emulator.stall(0);
            device.driver.withContext(device.context, () -> {
                vendor.setCurrentContext(other);
                device.driver.fill(device.context, memory, (byte) 1, 4, device.stream);
                device.driver.fill(device.context, memory + 4, (byte) 1, 4, 0);
                assertThat(vendor.currentContext()).isEqualTo(other);
            });
            assertThat(device.streams.isStreamIdle(device.context, 0)).isFalse();
            vendor.emulator.releaseAll();
            assertThat(device.read(memory, 8)).isEqualTo(filled(8, 1));
        }
        if (vendor == Vendor.ASCEND) {
            expectMisuse(vendor, "a handle of another context");
        }
    }

    @Test
    void aCudaPollEntersTheContextIfTheDriverAsksForOne() {
        try (OpenDevice device = new OpenDevice(Vendor.CUDA)) {
            long event = device.event();
            Emulator.CUDA.fail("cuThreadExchangeStreamCaptureMode", 201);
            assertThat(device.streams.isEventDone(device.context, event)).isTrue();
            assertThat(Emulator.CUDA.failedCall()).isPresent();
        }
    }

    @ParameterizedTest
    @EnumSource
    void rowsAreCopiedInEveryDirectionAndInACapture(Vendor vendor) {
        try (OpenDevice device = new OpenDevice(vendor)) {
            StridedCopies copies = device.ability(StridedCopies.class);
            long from = device.pinned(new byte[] {1, 2, 9, 3, 4, 9, 5, 6});
            long first = device.memory(new byte[12]);
            long second = device.memory(new byte[6]);
            long to = device.pinned(new byte[10]);
            Runnable launch = device.capture(() -> assertThat(List.of(
                            copies.copyRows(
                                    device.context, CopyKind.HOST_TO_DEVICE, from, 3, first, 5, 2, 3, device.stream),
                            copies.copyRows(
                                    device.context,
                                    CopyKind.DEVICE_TO_DEVICE,
                                    first,
                                    5,
                                    second,
                                    2,
                                    2,
                                    3,
                                    device.stream),
                            copies.copyRows(
                                    device.context, CopyKind.DEVICE_TO_HOST, second, 2, to, 4, 2, 3, device.stream)))
                    .containsOnly(true));
            assertThat(device.read(to, 10)).containsOnly(0);
            launch.run();
            assertThat(device.read(to, 10)).containsExactly(1, 2, 0, 0, 3, 4, 0, 0, 5, 6);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void rowsAreFilled(Vendor vendor) {
        try (OpenDevice device = new OpenDevice(vendor)) {
            long memory = device.memory(new byte[8]);
            assertThat(device.ability(StridedCopies.class)
                            .fillRows(device.context, memory, 3, (byte) -2, 2, 3, device.stream))
                    .isTrue();
            assertThat(device.read(memory, 8)).containsExactly(-2, -2, 0, -2, -2, 0, -2, -2);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "CUDA, 2147483648, 1, 2",
        "ROCM, 2147483647, 1, 2",
        "ASCEND, 5000001, 5000001, 2",
        "ASCEND, 2, 1, 5242881"
    })
    void rowsBeyondTheVendorsLimitsAreDeclinedWithoutACall(Vendor vendor, long pitch, long width, long rows) {
        try (OpenDevice device = new OpenDevice(vendor)) {
            StridedCopies copies = device.ability(StridedCopies.class);
            assertThat(device.callsOf(() -> assertThat(List.of(
                                    copies.copyRows(
                                            device.context,
                                            CopyKind.HOST_TO_DEVICE,
                                            8,
                                            pitch,
                                            8,
                                            pitch,
                                            width,
                                            rows,
                                            device.stream),
                                    copies.fillRows(device.context, 8, pitch, (byte) 1, width, rows, device.stream)))
                            .containsOnly(false)))
                    .isZero();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ASCEND"})
    void rowsWithinADeviceAreDeclinedWhereTheLibraryRefusesThem(Vendor vendor) {
        vendor.emulator.set(Knob.OLD_RELEASE, 1);
        Emulator.CUDA.fail("cuMemcpy2DAsync", 1);
        try (OpenDevice device = new OpenDevice(vendor)) {
            long memory = device.memory(new byte[16]);
            assertThat(device.ability(StridedCopies.class)
                            .copyRows(
                                    device.context,
                                    CopyKind.DEVICE_TO_DEVICE,
                                    memory,
                                    3,
                                    memory + 8,
                                    3,
                                    2,
                                    2,
                                    device.stream))
                    .isFalse();
        }
    }

    @Test
    void hipDeclinesACapturedFillWhoseLastPitchDoesNotFit() {
        try (OpenDevice device = new OpenDevice(Vendor.ROCM)) {
            long memory = device.memory(new byte[8]);
            device.capture(() -> assertThat(device.ability(StridedCopies.class)
                                    .fillRows(device.context, memory, 3, (byte) 1, 2, 3, device.stream))
                            .isFalse())
                    .run();
            assertThat(device.read(memory, 8)).containsOnly(0);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void aBatchIsOneCall(Vendor vendor) {
        int count = 100;
        byte[] data = new byte[2 * count];
        new Random(1).nextBytes(data);
        try (OpenDevice device = new OpenDevice(vendor)) {
            long from = device.pinned(data);
            long to = device.memory(new byte[data.length]);
            long[] sources = new long[count];
            long[] targets = new long[count];
            long[] sizes = new long[count];
            byte[] expected = new byte[data.length];
            for (int i = 0; i < count; i++) {
                int place = 2 * (count - 1 - i);
                sources[i] = from + 2L * i;
                targets[i] = to + place;
                sizes[i] = 1 + i % 2;
                System.arraycopy(data, 2 * i, expected, place, 1 + i % 2);
            }
            BatchedCopies batches = device.ability(BatchedCopies.class);
            device.driver.withContext(
                    device.context,
                    () -> assertThat(device.callsOf(() -> assertThat(batches.copyBatch(
                                            device.context,
                                            CopyKind.HOST_TO_DEVICE,
                                            sources,
                                            targets,
                                            sizes,
                                            device.stream))
                                    .isTrue()))
                            .isEqualTo(1));
            assertThat(device.read(to, data.length)).isEqualTo(expected);
            assertThat(batches.copyBatch(device.context, CopyKind.HOST_TO_DEVICE, sources, targets, sizes, 1))
                    .as("on the legacy stream")
                    .isEqualTo(vendor == Vendor.ROCM);
        }
    }

    @Test
    void aBlockingWaitSleepsAndLeavesAGlobalCaptureOnItsOwnStreamSound() {
        try (OpenDevice device = new OpenDevice(Vendor.CUDA)) {
            long event = device.event();
            long spun = Emulator.CUDA.spent(Cost.SPINNING_WAITS);
            Emulator.CUDA.stall(device.stream);
            device.streams.recordEvent(device.context, event, device.stream);
            device.driver.withContext(device.context, () -> Vendor.CUDA.beginGlobalCapture(device.stream));
            CompletableFuture<Void> wait = CompletableFuture.runAsync(
                    () -> device.ability(BlockingWaits.class).awaitEvent(device.context, event),
                    Thread.ofPlatform()::start);
            assertThat(waitUntil(() -> Emulator.CUDA.calls("cuEventSynchronize") == 1))
                    .isTrue();
            assertThat(wait).isNotDone();
            Emulator.CUDA.releaseAll();
            wait.join();
            device.keep(device.ability(Graphs.class).endCapture(device.context, device.stream));
            assertThat(Emulator.CUDA.spent(Cost.SPINNING_WAITS)).isEqualTo(spun);
        }
    }

    @ParameterizedTest
    @EnumSource
    void anotherLibrarysCaptureIsSeenAndNotDisturbed(Vendor vendor) {
        try (OpenDevice device = new OpenDevice(vendor)) {
            StreamQueries queries = device.ability(StreamQueries.class);
            device.driver.withContext(device.context, () -> vendor.beginGlobalCapture(device.stream));
            assertThat(queries.captureStatus(device.context, device.stream)).isEqualTo(CaptureStatus.ACTIVE);
            assertThat(queries.captureStatus(device.context, 0)).isEqualTo(CaptureStatus.NONE);
            device.keep(device.ability(Graphs.class).endCapture(device.context, device.stream));
            assertThat(queries.captureStatus(device.context, device.stream)).isEqualTo(CaptureStatus.NONE);
            assertThat(queries.isPerThread(2)).isEqualTo(vendor != Vendor.ASCEND);
            assertThat(queries.isPerThread(device.stream)).isFalse();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void theLegacyStreamCountsAsCapturingWhileABlockingStreamIs(Vendor vendor) {
        try (OpenDevice device = new OpenDevice(vendor)) {
            long perThread = 2;
            device.driver.withContext(device.context, () -> vendor.beginGlobalCapture(perThread));
            assertThat(device.ability(StreamQueries.class).captureStatus(device.context, 0))
                    .isEqualTo(CaptureStatus.ACTIVE);
            device.keep(device.ability(Graphs.class).endCapture(device.context, perThread));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void aReadOnlyMappingIsPinnedWithItsFlag(Vendor vendor, @TempDir Path folder) throws IOException {
        Path file = Files.write(folder.resolve("weights"), filled(4096, 7));
        try (Arena arena = Arena.ofConfined();
                FileChannel channel = FileChannel.open(file);
                OpenDevice device = new OpenDevice(vendor)) {
            long mapping =
                    channel.map(FileChannel.MapMode.READ_ONLY, 0, 4096, arena).address();
            HostRegistration registration = device.ability(HostRegistration.class);
            device.keep(registration.registerReadOnly(device.context, mapping, 4096));
            long memory = device.memory(new byte[4096]);
            device.driver.copy(device.context, CopyKind.HOST_TO_DEVICE, mapping, memory, 4096, device.stream);
            assertThat(device.read(memory, 4096)).containsOnly(7);
        }
    }
}
