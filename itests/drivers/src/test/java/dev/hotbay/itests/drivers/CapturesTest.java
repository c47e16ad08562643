package dev.hotbay.itests.drivers;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Knob;
import dev.hotbay.emulators.Live;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.rig.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An application's work beside captures: another library's, and its own that fail. */
class CapturesTest extends OnEmulators {
    private static final int BYTES = 4096;
    private static final Duration MOMENT = Duration.ofMillis(20);

    @ParameterizedTest
    @EnumSource
    void releasingAnExportDoesNotSynchroniseTheDeviceButEmptyingTheCacheDoes(Vendor vendor) {
        String synchronize = vendor.pick("cuCtxSynchronize", "hipDeviceSynchronize", "aclrtSynchronizeDevice");
        try (OpenDevice theirs = theirs(vendor);
                Rig rig = Rig.of(vendor.driver())) {
            Device device = rig.device();
            Tensor tensor = device.allocate(DataType.UINT8, BYTES);
            long address = tensor.address();
            ManagedTensor export = tensor.toDlpack(Abi.VERSIONED);
            tensor.close();
            theirs.duringGlobalCapture(() -> {
                export.close();
                try (Buffer next = device.allocateZeroed(BYTES)) {
                    assertThat(next.address()).isNotEqualTo(address);
                }
            });
            assertThat(vendor.emulator.calls(synchronize)).isZero();
            device.cache().emptyCache();
            assertThat(vendor.emulator.calls(synchronize)).isPositive();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aWrappedStreamIsRefusedWhileItsOwnerCapturesIt(Vendor vendor) {
        try (OpenDevice theirs = theirs(vendor);
                Rig rig = Rig.of(vendor.driver());
                DeviceStream wrapped = rig.device().wrapStreamUnchecked(theirs.stream);
                Buffer buffer = rig.device().allocateZeroed(BYTES)) {
            theirs.duringGlobalCapture(() -> {
                assertThatThrownBy(() -> wrapped.fill(buffer, (byte) 1))
                        .hasMessageContaining("Another library is capturing");
                assertThatThrownBy(wrapped::record).hasMessageContaining("Another library is capturing");
                assertThatThrownBy(wrapped::beginCapture).hasMessageContaining("Another library is capturing");
            });
            wrapped.fill(buffer, (byte) 2).await(PATIENCE);
            assertThat(buffer.toByteArray()).containsOnly(2);
        }
    }

    @ParameterizedTest
    @CsvSource({"CUDA, 0", "ROCM, 0", "ROCM, 1", "ASCEND, 0"})
    void workFromBeforeAnotherLibrarysCaptureIsWaitedForWithoutBreakingIt(Vendor vendor, int oldRelease) {
        vendor.emulator.set(Knob.OLD_RELEASE, oldRelease);
        try (OpenDevice theirs = theirs(vendor);
                Rig rig = Rig.of(vendor.driver());
                DeviceStream wrapped = rig.device().wrapStreamUnchecked(theirs.stream);
                DeviceStream ours = rig.device().newStream();
                Buffer source = rig.device().allocateZeroed(BYTES);
                Buffer target = rig.device().allocate(BYTES)) {
            vendor.emulator.stall(theirs.stream);
            Completion filled = wrapped.fill(source, (byte) 3);
            List<Completion> copied = new ArrayList<>();
            theirs.duringGlobalCapture(() -> {
                ours.waitFor(filled);
                copied.add(ours.copy(source, target));
                assertThatThrownBy(() -> copied.getFirst().await(MOMENT)).isInstanceOf(WaitTimeoutException.class);
                assertThat(filled.isDone()).isFalse();
            });
            vendor.emulator.releaseAll();
            copied.getFirst().await(PATIENCE);
            assertThat(target.toByteArray()).containsOnly(3);
        }
    }

    /** Its owner may have destroyed it, so it cannot be asked whether it is capturing. */
    @Test
    void hipsRefusalToWaitForAClosedWrappedStreamBecomesAWaitOnTheHost() {
        try (OpenDevice theirs = theirs(Vendor.ROCM);
                Rig rig = Rig.of(Vendor.ROCM.driver());
                DeviceStream ours = rig.device().newStream();
                Buffer buffer = rig.device().allocate(BYTES)) {
            Emulator.ROCM.stall(theirs.stream);
            Completion first;
            try (DeviceStream wrapped = rig.device().wrapStreamUnchecked(theirs.stream)) {
                first = wrapped.fill(buffer, (byte) 1);
            }
            theirs.duringGlobalCapture(() -> ours.waitFor(first));
            Completion second = ours.fill(buffer, (byte) 2);
            assertThatThrownBy(() -> second.await(MOMENT)).isInstanceOf(WaitTimeoutException.class);
            Emulator.ROCM.releaseAll();
            second.await(PATIENCE);
            assertThat(buffer.toByteArray()).containsOnly(2);
        }
        expectMisuse(Vendor.ROCM, "hipStreamWaitEvent: illegal in a capture");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void hipWaitsOnTheHostForWorkWhoseStreamHasBegunToCapture(int oldRelease) {
        Emulator.ROCM.set(Knob.OLD_RELEASE, oldRelease);
        try (Rig rig = Rig.of(Vendor.ROCM.driver());
                DeviceStream first = rig.device().newStream();
                DeviceStream second = rig.device().newStream();
                Buffer source = rig.device().allocateZeroed(BYTES);
                Buffer target = rig.device().allocate(BYTES)) {
            Emulator.ROCM.stall(first.handle());
            Completion filled = first.fill(source, (byte) 4);
            Completion copied;
            try (Capture capture = first.beginCapture()) {
                second.waitFor(filled);
                copied = second.copy(source, target);
                assertThat(copied.isDone()).isFalse();
                assertThat(Emulator.ROCM.calls("hipStreamWaitEvent")).isZero();
                capture.end().close();
            }
            Emulator.ROCM.releaseAll();
            copied.await(PATIENCE);
            assertThat(target.toByteArray()).containsOnly(4);
        }
    }

    @ParameterizedTest
    @EnumSource
    void anOwnStreamGoesOnInOrderAfterAnotherLibraryBreaksItsCapture(Vendor vendor) {
        try (Rig rig = Rig.of(vendor.driver());
                DeviceStream stream = rig.device().newStream();
                Buffer source = rig.device().allocateZeroed(BYTES);
                Buffer target = rig.device().allocate(BYTES)) {
            long before = stream.handle();
            vendor.emulator.stall(before);
            stream.fill(source, (byte) 5);
            breakCapture(vendor, stream);
            Completion copied = stream.copy(source, target);
            assertThatThrownBy(() -> copied.await(MOMENT)).isInstanceOf(WaitTimeoutException.class);
            vendor.emulator.releaseAll();
            copied.await(PATIENCE);
            assertThat(target.toByteArray()).containsOnly(5);
            assertThat(stream.handle() != before).as("replaced").isEqualTo(vendor == Vendor.ROCM);
            try (Capture capture = stream.beginCapture()) {
                stream.fill(target, (byte) 6);
                try (Graph graph = capture.end()) {
                    graph.replay(stream).await(PATIENCE);
                }
            }
            assertThat(target.toByteArray()).containsOnly(6);
        }
        expectMisuse(
                vendor,
                vendor.pick("cuStreamEndCapture", "hipStreamEndCapture", "aclmdlRICaptureEnd")
                        + ": illegal in a capture");
    }

    @Test
    void aWrappedHipStreamIsRefusedAfterItsCaptureFails() {
        try (OpenDevice theirs = theirs(Vendor.ROCM);
                Rig rig = Rig.of(Vendor.ROCM.driver());
                DeviceStream wrapped = rig.device().wrapStreamUnchecked(theirs.stream);
                Buffer buffer = rig.device().allocate(BYTES)) {
            breakCapture(Vendor.ROCM, wrapped);
            assertThatThrownBy(() -> wrapped.fill(buffer, (byte) 1)).hasMessageContainingAll("invalid", "new stream");
            assertThat(rig.device().state()).isEqualTo(DeviceState.READY);
        }
        expectMisuse(Vendor.ROCM, "hipStreamEndCapture: illegal in a capture");
    }

    @ParameterizedTest
    @CsvSource({"CUDA, false", "ROCM, true"})
    void aCaptureOnOneDevicePutsOffFreesOnAnotherOnlyOnHip(Vendor vendor, boolean putOff) {
        try (Rig rig = Rig.of(vendor.driver());
                DeviceStream stream = rig.device(vendor.id(0)).newStream()) {
            Device other = rig.device(vendor.id(1));
            other.allocate(BYTES).close();
            long blocks = vendor.emulator.live(Live.DEVICE_BLOCKS);
            try (Capture capture = stream.beginCapture()) {
                other.cache().emptyCache();
                assertThat(vendor.emulator.live(Live.DEVICE_BLOCKS)).isEqualTo(putOff ? blocks : blocks - 1);
                other.synchronize();
                capture.end().close();
            }
            assertThat(waitUntil(() -> vendor.emulator.live(Live.DEVICE_BLOCKS) < blocks))
                    .isTrue();
        }
    }

    /** Another library, with a stream of its own on the default device. */
    private static OpenDevice theirs(Vendor vendor) {
        return new OpenDevice(vendor, vendor.started(), 0);
    }

    private static void breakCapture(Vendor vendor, DeviceStream stream) {
        CFunction synchronize = CFunction.of(
                vendor.pick("cuCtxSynchronize", "hipDeviceSynchronize", "aclrtSynchronizeDevice"), JAVA_INT);
        try (Capture capture = stream.beginCapture()) {
            stream.device().runForeign(() -> vendor.result(synchronize));
            assertThatThrownBy(capture::end)
                    .isInstanceOf(HotbayException.class)
                    .hasMessageContaining("End the capture");
        }
    }
}
