package dev.hotbay.itests.drivers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.core.Scope;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.SharedMemory.Handle;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.ExportableMemory;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.emulators.Knob;
import dev.hotbay.emulators.Live;
import dev.hotbay.rig.Rig;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Memory that other processes can map, on the host and on the vendors that export it. */
class SharedMemoryTest extends OnEmulators {
    private static final int BYTES = 5000;

    private static Buffer create(Device device, int value) {
        return device.sharedMemory().create(BYTES, target -> target.fill((byte) value));
    }

    private static Handle handleOf(Buffer buffer) {
        return buffer.device().sharedMemory().handleOf(buffer).orElseThrow();
    }

    private static long openMemoryFiles() {
        return Arrays.stream(new File("/proc/self/fd").listFiles())
                .filter(link -> {
                    try {
                        return Files.readSymbolicLink(link.toPath()).toString().startsWith("/memfd:");
                    } catch (IOException _) {
                        return false;
                    }
                })
                .count();
    }

    @ParameterizedTest
    @CsvSource({"CUDA,", "CUDA, no-peer-access", "ROCM,", "ROCM, hip-6"})
    void attachedMemoryIsTheSameMemoryAndServesOtherDevices(Vendor vendor, String profile) {
        if (profile != null) {
            vendor.emulator.profile(profile);
        }
        try (Rig rig = Rig.of(vendor.driver())) {
            Device device = rig.device(vendor.id(1));
            Buffer made = CompletableFuture.supplyAsync(() -> create(device, 7), Thread::startVirtualThread)
                    .join();
            long held = vendor.emulator.live(Live.DEVICE_BYTES);
            Handle handle = handleOf(made);
            Buffer attached = device.sharedMemory().attach(handle);
            made.close();

            assertThat(vendor.emulator.live(Live.DEVICE_BYTES)).isEqualTo(held);
            assertThat(device.cache().stats().get("num_device_alloc")).isZero();
            assertThat(handleOf(attached).id()).isEqualTo(handle.id());
            assertThat(attached.isReadOnly()).isTrue();
            try (Buffer onPeer = rig.device(vendor.id(2)).allocate(BYTES);
                    DeviceStream stream = onPeer.device().newStream()) {
                stream.copy(attached, onPeer).await(PATIENCE);
                assertThat(onPeer.toByteArray()).isEqualTo(filled(BYTES, 7));
            }
            Handle kept = handleOf(attached);
            try (Buffer whole = device.sharedMemory()
                    .attach(new Handle(kept.id(), kept.descriptor(), kept.mappedBytes(), kept.mappedBytes()))) {
                assertThat(Arrays.copyOfRange(whole.toByteArray(), BYTES, (int) kept.mappedBytes()))
                        .as("the padding")
                        .containsOnly(0);
            }
            attached.close();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void theDeviceItselfRefusesAWriteToAttachedMemory(Vendor vendor) {
        Driver driver = vendor.driver();
        try (Rig rig = Rig.of(driver);
                Buffer shared = create(rig.device(), 7)) {
            Owned context = driver.openContext(0);
            assertThatThrownBy(() -> driver.fill(context.handle(), shared.address(), (byte) 0, BYTES, 0))
                    .isInstanceOf(HotbayException.class);
            context.release().run();
            expectMisuse(vendor, "emset");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void itServesThroughACaptureAnUpgradeAndAClose(Vendor vendor) {
        Driver old = vendor.driver();
        try (Rig rig = Rig.of(old);
                DeviceStream stream = rig.device().newStream();
                Buffer target = rig.device().allocate(BYTES);
                Capture capture = stream.beginCapture()) {
            Buffer made = create(rig.device(), 3);
            Buffer attached = rig.device().sharedMemory().attach(handleOf(made));
            made.close();
            stream.copy(attached, target);
            try (Graph graph = capture.end()) {
                rig.runtime().addDriver(vendor.driver(), "1.1.0");
                rig.runtime().removeDriver(old);
                rig.device().sharedMemory().attach(handleOf(attached)).close();
                vendor.emulator.stall(stream.handle());
                Completion replay = graph.replay(stream);
                attached.close();
                vendor.emulator.release(stream.handle());
                replay.await(PATIENCE);
                assertThat(target.toByteArray()).isEqualTo(filled(BYTES, 3));
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void aFailureAtAnyCallLeavesNothing(Vendor vendor) {
        Driver driver = vendor.started();
        ExportableMemory exports = driver.ability(ExportableMemory.class).orElseThrow();
        long before = openMemoryFiles();
        // The emulator is the JVM's, and other tests make its releases fail on purpose.
        long blocks = vendor.emulator.live(Live.PHYSICAL_BLOCKS);
        long ranges = vendor.emulator.live(Live.ADDRESS_RANGES);
        long calls = atEveryCall(vendor.emulator, nth -> {
            Owned context = driver.openContext(0);
            Owned[] made = new Owned[2];
            vendor.emulator.failNth(nth);
            try {
                var mapping = exports.createExportable(context.handle(), BYTES);
                made[0] = mapping.memory();
                made[1] = exports.importReadOnly(context.handle(), mapping.descriptor(), mapping.bytes())
                        .memory();
            } catch (HotbayException expected) {
                assertThat(vendor.emulator.failedCall()).isPresent();
            }
            boolean reached = vendor.emulator.failedCall().isPresent();
            if (!reached) {
                vendor.emulator.clearFailures();
            }
            for (Owned memory : made) {
                if (memory != null) {
                    memory.release().run();
                }
            }
            context.release().run();
            assertThat(vendor.emulator.live(Live.PHYSICAL_BLOCKS)).isEqualTo(blocks);
            assertThat(vendor.emulator.live(Live.ADDRESS_RANGES)).isEqualTo(ranges);
        });
        assertThat(calls).isGreaterThan(20);
        assertThat(openMemoryFiles()).isLessThanOrEqualTo(before);
    }

    @Test
    void aFullDeviceGivesUpItsCache() {
        Vendor.CUDA.emulator.set(Knob.DEVICE_BYTES, 64 << 20);
        try (Rig rig = Rig.of(Vendor.CUDA.driver())) {
            rig.device().allocate(4 << 20).close();
            assertThat(rig.device().outstandingBytes()).isPositive();
            rig.device().sharedMemory().create(62 << 20, _ -> {}).close();
        }
    }

    @Test
    void aVendorWithoutTheAbilitySaysSo() {
        try (Rig rig = Rig.of(Vendor.ASCEND.driver())) {
            assertThatThrownBy(() -> create(rig.device(), 1))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContainingAll("ascend:0 cannot share memory", "Load in each process");
            assertThat(rig.device().scope().usedBytes()).isZero();
        }
    }

    @Test
    void itIsChargedToAScopeAndFreedWithIt() {
        long before = openMemoryFiles();
        try (Rig rig = Rig.host()) {
            Scope small = rig.scopes().named("small");
            Scope large = rig.scopes().named("large");
            small.setQuota(BYTES - 1);
            Buffer made = create(rig.device().in(large), 1);

            assertThat(large.usedBytes()).isEqualTo(BYTES);
            assertThat(large.peakBytes()).isEqualTo(BYTES);
            assertThatThrownBy(() -> rig.device().in(small).sharedMemory().attach(handleOf(made)))
                    .isInstanceOf(QuotaExceededException.class);
            assertThatThrownBy(() -> rig.device().in(large).sharedMemory().create(BYTES, _ -> {
                        throw new ArithmeticException();
                    }))
                    .isInstanceOf(ArithmeticException.class);
            small.setQuota(BYTES);
            made.retain(small);
            assertThat(small.usedBytes()).isEqualTo(BYTES);
            assertThat(large.usedBytes()).isZero();

            small.close();
            large.close();
            assertThat(rig.device().outstandingBytes()).isZero();
            assertThat(rig.device().contextReferences()).isZero();
            assertThat(openMemoryFiles()).isLessThanOrEqualTo(before);
        }
    }

    @Test
    void noHolderCanChangeHostMemory() throws IOException {
        try (Rig rig = Rig.host();
                Buffer shared = create(rig.device(), 9);
                var peer =
                        new RandomAccessFile("/proc/self/fd/" + handleOf(shared).descriptor(), "rw")) {
            assertThatThrownBy(() -> peer.setLength(0)).isInstanceOf(IOException.class);
            assertThatThrownBy(() -> peer.write(1)).isInstanceOf(IOException.class);
            assertThatThrownBy(() -> peer.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, BYTES))
                    .isInstanceOf(IOException.class);
            assertThatIllegalArgumentException().isThrownBy(() -> shared.fill((byte) 0));
            assertThat(shared.segment().isReadOnly()).isTrue();
            assertThat(shared.toByteArray()).isEqualTo(filled(BYTES, 9));
        }
    }

    @Test
    void onlySealedMemoryOfTheRightLengthIsAttachedAndNoBlockOfTheCacheIsExported() {
        try (Rig rig = Rig.host();
                Buffer cached = rig.device().allocate(BYTES);
                Buffer empty = rig.device().sharedMemory().create(0, _ -> {})) {
            var memory = rig.device().sharedMemory();
            assertThat(memory.handleOf(cached)).isEmpty();
            assertThatThrownBy(() -> memory.attach(new Handle(UUID.randomUUID(), 0, BYTES, BYTES)))
                    .hasMessageContaining("sealed memory file");
            assertThatThrownBy(() -> memory.attach(
                            new Handle(UUID.randomUUID(), handleOf(empty).descriptor(), 1 << 20, 1 << 20)))
                    .hasMessageContaining("sealed memory file");
            assertThat(Path.of("/proc/self/fd/" + handleOf(empty).descriptor())).exists();
        }
    }
}
