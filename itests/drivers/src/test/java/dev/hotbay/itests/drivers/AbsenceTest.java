package dev.hotbay.itests.drivers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Status;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.spi.BatchedCopies;
import dev.hotbay.device.spi.BlockingWaits;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.ExpandableSegments;
import dev.hotbay.device.spi.ExportableMemory;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.device.spi.PeerCopies;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.device.spi.StridedCopies;
import dev.hotbay.driver.cuda.internal.CudaDriver;
import dev.hotbay.emulators.Knob;
import dev.hotbay.rig.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A library, a device or a symbol is missing. */
class AbsenceTest extends OnEmulators {
    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource
    void anAbsentLibraryIsExplainedAndFoundOnceItAppears(Vendor vendor) throws IOException {
        Path library = folder.resolve("late.so");
        try (Rig rig = Rig.of(vendor.driver(library))) {
            assertThat(rig.devices().list()).isEmpty();
            assertThat(status(rig).detail())
                    .contains(library + " was not found.", "driver." + vendor.emulator.kind() + ".library");
            Files.createSymbolicLink(library, vendor.emulator.driverLibrary());
            rig.runtime().status().rescan();
            assertThat(rig.devices().list()).hasSize(4);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aLibraryWithoutADeviceSaysSo(Vendor vendor) {
        vendor.emulator.set(Knob.DEVICES, 0);
        try (Rig rig = Rig.of(vendor.driver())) {
            assertThat(status(rig).available()).isFalse();
            assertThat(status(rig).detail()).containsPattern("(?i)no.?device");
        }
    }

    @ParameterizedTest
    @EnumSource
    void theWrongLibraryIsNamedAsSuch(Vendor vendor) {
        assertThatThrownBy(vendor.driver(Path.of("libm.so.6"))::devices)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll(vendor.pick("cuInit", "hipInit", "aclInit"), "not the right library");
    }

    @Test
    void theToolkitsStubIsNoDriver() {
        Vendor.CUDA.emulator.fail("cuInit", 34);
        assertThatThrownBy(Vendor.CUDA.driver()::devices)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll("CUDA_ERROR_STUB_LIBRARY", "Install the NVIDIA driver");
    }

    @Test
    void anUnknownSettingIsReportedWithTheKnownOne() {
        try (CapturedLog log = new CapturedLog()) {
            assertThat(new CudaDriver(Map.of("libary", "x")).kind()).isEqualTo("cuda");
            assertThat(log.text()).contains("hotbay.driver.cuda", "\"libary\"", "are: compiler, library");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "CUDA, cuGraphInstantiateWithFlags, Graphs",
        "CUDA, cuMemHostRegister_v2, HostRegistration",
        "CUDA, cuMemcpyPeerAsync, PeerCopies",
        "CUDA, cuMemImportFromShareableHandle, ExportableMemory",
        "ROCM, hipMemCreate, ExportableMemory",
        "CUDA, cuMemCreate, ExpandableSegments ExportableMemory",
        "CUDA, cuMemcpyBatchAsync_v2, BatchedCopies",
        "CUDA, cuMemsetD2D8Async, StridedCopies",
        "CUDA, cuEventSynchronize, BlockingWaits",
        "ROCM, hipMemcpyBatchAsync, BatchedCopies",
        "ROCM, hipStreamIsCapturing, StreamQueries",
        "ASCEND, aclrtMemcpy2dAsync, StridedCopies",
        "ROCM, hipGraphLaunch, Graphs",
        "ROCM, hipHostUnregister, HostRegistration",
        "ASCEND, aclmdlRICaptureBegin, Graphs",
        "ASCEND, aclrtHostRegisterV2, HostRegistration",
        "ASCEND, aclrtMapMem, ExpandableSegments"
    })
    void aMissingSymbolCostsOnlyTheAbilitiesThatNeedIt(Vendor vendor, String symbol, String names) {
        List<String> lost = List.of(names.split(" "));
        Driver whole = vendor.started();
        Driver old = without(vendor, symbol);
        assertThat(abilities(whole)).containsAll(lost);
        assertThat(abilities(old))
                .isEqualTo(abilities(whole).stream()
                        .filter(name -> !lost.contains(name))
                        .toList());
        assertThat(old.limitations())
                .hasSize(whole.limitations().size() + lost.size())
                .anyMatch(why -> why.contains(symbol));
        try (Tour tour = new Tour(old, () -> {})) {
            tour.run();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "CUDA, cuEventElapsedTime_v2",
        "ASCEND, aclrtGetDeviceInfo aclrtDeviceGetUuid aclmdlRICaptureThreadExchangeMode"
    })
    void anOlderWayServesWhereThereIsOne(Vendor vendor, String symbols) {
        Driver old = without(vendor, symbols.split(" "));
        assertThat(old.limitations()).isEqualTo(vendor.started().limitations());
        assertThat(old.devices()).allMatch(device -> device.totalMemory() == 16L << 30);
        try (Tour tour = new Tour(old, () -> {})) {
            tour.run();
        }
    }

    @ParameterizedTest
    @CsvSource({"CUDA, cuStreamQuery", "ROCM, hipEventQuery", "ASCEND, aclrtStreamQuery", "ASCEND, aclmdlRICaptureBegin"
    })
    void softwareStreamsAndGraphsStandInForTheVendors(Vendor vendor, String symbol) {
        vendor.emulator.set(Knob.DELAY_MICROS, 2000);
        try (Rig rig = Rig.of(without(vendor, symbol));
                DeviceStream stream = rig.device().newStream();
                Buffer buffer = rig.device().allocateZeroed(64);
                Capture capture = stream.beginCapture()) {
            assertThat(status(rig).detail()).contains(symbol);
            stream.fill(buffer, (byte) 3);
            try (Graph graph = capture.end()) {
                assertThat(buffer.toByteArray()).isEqualTo(new byte[64]);
                graph.replay(stream).await(PATIENCE);
                assertThat(vendor.emulator.read(buffer.address(), 64)).isEqualTo(filled(64, 3));
            }
        }
    }

    private static Driver without(Vendor vendor, String... symbols) {
        Driver driver = vendor.driver(vendor.emulator.without(vendor.emulator.driverLibrary(), symbols));
        driver.devices();
        return driver;
    }

    private static List<String> abilities(Driver driver) {
        return Stream.of(
                        Streams.class,
                        Graphs.class,
                        HostRegistration.class,
                        PeerCopies.class,
                        ExpandableSegments.class,
                        StridedCopies.class,
                        BatchedCopies.class,
                        BlockingWaits.class,
                        ExportableMemory.class,
                        StreamQueries.class)
                .filter(type -> driver.ability(type).isPresent())
                .map(Class::getSimpleName)
                .toList();
    }

    private static Status status(Rig rig) {
        return rig.runtime().status().status().getFirst();
    }
}
