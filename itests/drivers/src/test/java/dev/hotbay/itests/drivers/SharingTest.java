package dev.hotbay.itests.drivers;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.emulators.Live;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.rig.Rig;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A driver shares its process with other libraries, threads and vendors. */
class SharingTest extends OnEmulators {
    @ParameterizedTest
    @EnumSource
    void everyCallLeavesTheThreadsContextAndCaptureModeAsItFoundThem(Vendor vendor) {
        Driver driver = vendor.started();
        Owned theirs = driver.openContext(3);
        vendor.setCurrentContext(theirs.handle());
        Runnable unchanged = () -> {
            assertThat(vendor.currentContext()).isEqualTo(theirs.handle());
            assertThat(vendor.exchangeCaptureMode(Vendor.GLOBAL_MODE)).isEqualTo(Vendor.GLOBAL_MODE);
        };
        try (Tour tour = new Tour(driver, unchanged)) {
            tour.run();
        }
        theirs.release().run();
    }

    @ParameterizedTest
    @EnumSource
    void foreignCodeGetsTheContextAndCannotLeaveAnotherBehind(Vendor vendor) {
        Driver driver = vendor.started();
        List<Owned> contexts = List.of(driver.openContext(1), driver.openContext(2), driver.openContext(3));
        vendor.setCurrentContext(contexts.get(0).handle());
        assertThatThrownBy(() -> driver.withContext(contexts.get(1).handle(), () -> {
                    assertThat(vendor.currentContext())
                            .isEqualTo(contexts.get(1).handle());
                    vendor.setCurrentContext(contexts.get(2).handle());
                    throw new IllegalStateException("foreign");
                }))
                .hasMessage("foreign");
        assertThat(vendor.currentContext()).isEqualTo(contexts.get(0).handle());
        contexts.forEach(context -> context.release().run());
    }

    @Test
    void aThreadWithoutACudaContextIsLeftWithout() {
        try (Tour tour = new Tour(
                Vendor.CUDA.started(),
                () -> assertThat(Vendor.CUDA.currentContext()).isZero())) {
            tour.run();
        }
    }

    @Test
    void hipsLastErrorIsNotLeftForAnotherLibrary() {
        Driver driver = Vendor.ROCM.started();
        assertThatThrownBy(() -> driver.allocate(0, 1L << 50)).isInstanceOf(MemoryExhaustedException.class);
        assertThat(Vendor.ROCM.result(CFunction.of("hipGetLastError", JAVA_INT)))
                .isZero();
    }

    @ParameterizedTest
    @EnumSource
    void allocatingAndPollingDoNotBreakAnotherLibrarysGlobalCapture(Vendor vendor) {
        Driver driver = vendor.started();
        Streams streams = driver.ability(Streams.class).orElseThrow();
        Owned context = driver.openContext(0);
        Owned theirs = streams.createStream(context.handle());
        Owned ours = streams.createStream(context.handle());
        driver.withContext(context.handle(), () -> vendor.beginGlobalCapture(theirs.handle()));
        onNewThread(() -> {
            driver.allocate(context.handle(), 4096).release().run();
            driver.allocatePinned(context.handle(), 4096).release().run();
            assertThat(streams.isStreamIdle(context.handle(), ours.handle())).isTrue();
        });
        Owned graph = driver.ability(Graphs.class).orElseThrow().endCapture(context.handle(), theirs.handle());
        List.of(graph, ours, theirs, context).forEach(made -> made.release().run());
    }

    @ParameterizedTest
    @CsvSource({"0, cuda:0", "3, cuda:3", "5, cuda:1"})
    void ranksTakeTurnsAtTheDevicesOfOneKind(int localRank, String id) {
        try (Rig rig = Rig.of(Vendor.CUDA.driver())) {
            assertThat(rig.devices().preferred(localRank).id()).isEqualTo(id);
        }
    }

    @ParameterizedTest
    @EnumSource
    void listingDevicesMakesNoContext(Vendor vendor) {
        long before = vendor.emulator.live(Live.CONTEXTS);
        try (Rig rig = Rig.of(vendor.driver())) {
            List<Device> devices = rig.devices().list();
            assertThat(devices).hasSize(4).allSatisfy(device -> {
                assertThat(device.totalMemory()).isEqualTo(16L << 30);
                assertThat(device.name()).isNotBlank();
                assertThat(device.dlpackDevice().type()).hasToString(vendor.pick("2", "10", "12"));
                assertThat(device.dlpackDevice().id()).isEqualTo(device.ordinal());
            });
            assertThat(devices).map(device -> device.properties().get("uuid")).doesNotHaveDuplicates();
            assertThat(vendor.emulator.live(Live.CONTEXTS)).isEqualTo(before);
        }
    }

    @ParameterizedTest
    @EnumSource
    void memoryIsAllocatedCopiedAndFreedOnThreeThreads(Vendor vendor) {
        try (Rig rig = Rig.of(vendor.driver())) {
            Device device = rig.device(vendor.id(1));
            AtomicReference<Buffer> buffer = new AtomicReference<>();
            onNewThread(() -> buffer.set(device.allocate(1000)));
            onNewThread(() -> {
                buffer.get().write(filled(1000, 5));
                assertThat(buffer.get().toByteArray()).isEqualTo(filled(1000, 5));
            });
            long held = vendor.emulator.live(Live.DEVICE_BLOCKS);
            onNewThread(() -> {
                buffer.get().close();
                device.cache().emptyCache();
            });
            assertThat(waitUntil(() -> vendor.emulator.live(Live.DEVICE_BLOCKS) < held))
                    .isTrue();
        }
    }

    @ParameterizedTest
    @EnumSource
    void virtualThreadsThatYieldBetweenCallsUseSeveralDevices(Vendor vendor) throws Exception {
        try (Rig rig = Rig.of(vendor.driver());
                var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<byte[]>> results = new ArrayList<>();
            for (int i = 0; i < 48; i++) {
                Device device = rig.device(vendor.id(i % 4));
                byte value = (byte) i;
                results.add(executor.submit(() -> {
                    try (DeviceStream stream = device.newStream();
                            Buffer buffer = device.allocate(512)) {
                        Thread.yield();
                        stream.fill(buffer, value).await(PATIENCE);
                        Thread.yield();
                        return buffer.toByteArray();
                    }
                }));
            }
            for (int i = 0; i < results.size(); i++) {
                assertThat(results.get(i).get()).isEqualTo(filled(512, i));
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "cuda:0,rocm:1",
        "rocm:0,ascend:2",
        "ascend:0,cuda:3",
        "cuda:0,cuda:1",
        "rocm:2,rocm:0",
        "ascend:1,ascend:0"
    })
    void bytesCrossBetweenVendorsAndDevices(String from, String to) {
        byte[] data = new byte[(9 << 20) + 3];
        new Random(1).nextBytes(data);
        try (Rig rig = Rig.of(Vendor.CUDA.driver(), Vendor.ROCM.driver(), Vendor.ASCEND.driver());
                Buffer source = rig.device(from).upload(MemorySegment.ofArray(data));
                Buffer target = rig.device(to).allocate(data.length)) {
            source.copyTo(target);
            assertThat(Arrays.mismatch(target.toByteArray(), data)).isEqualTo(-1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aStreamCopiesToAnotherDeviceOfItsVendor(Vendor vendor) {
        try (Rig rig = Rig.of(vendor.driver());
                DeviceStream stream = rig.device(vendor.id(0)).newStream();
                Buffer source = rig.device(vendor.id(0)).allocate(4096);
                Buffer target = rig.device(vendor.id(1)).allocate(4096)) {
            stream.fill(source, (byte) 8);
            stream.copy(source, target).await(PATIENCE);
            assertThat(target.toByteArray()).isEqualTo(filled(4096, 8));
        }
    }
}
