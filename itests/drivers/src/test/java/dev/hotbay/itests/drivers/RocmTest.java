package dev.hotbay.itests.drivers;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.HotbayException;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.PeerCopies;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.StreamQueries.CaptureStatus;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.ffm.CFunction;
import org.junit.jupiter.api.Test;

/** Where HIP needs care. */
class RocmTest extends OnEmulators {
    private static final Emulator HIP = Emulator.ROCM;

    @Test
    void aCaptureThatFailsToEndIsNotEndedAgain() {
        try (OpenDevice device = new OpenDevice(Vendor.ROCM)) {
            assertThatThrownBy(() ->
                            device.capture(() -> Vendor.ROCM.result(CFunction.of("hipDeviceSynchronize", JAVA_INT))))
                    .hasMessageContaining("hipErrorStreamCaptureInvalidated");
            assertThat(HIP.calls("hipStreamEndCapture")).isEqualTo(1);
            assertThat(device.ability(StreamQueries.class).captureStatus(device.context, device.stream))
                    .isEqualTo(CaptureStatus.INVALIDATED);
        }
        expectMisuse(Vendor.ROCM, "hipStreamEndCapture: illegal in a capture");
    }

    @Test
    void aCapturedCopyBetweenGpusRunsInEachReplayAndNotBefore() {
        Driver driver = Vendor.ROCM.started();
        try (OpenDevice here = new OpenDevice(Vendor.ROCM, driver, 0);
                OpenDevice there = new OpenDevice(Vendor.ROCM, driver, 1)) {
            long source = here.memory(filled(8, 5));
            long target = there.memory(new byte[8]);
            Runnable launch = here.capture(() -> here.ability(PeerCopies.class)
                    .copyBetween(here.context, here.context, source, there.context, target, 8, here.stream));
            assertThat(here.read(target, 8)).containsOnly(0);
            launch.run();
            assertThat(here.read(target, 8)).containsOnly(5);
        }
    }

    @Test
    void anUnknownStreamIsAnOrdinaryError() {
        try (OpenDevice device = new OpenDevice(Vendor.ROCM)) {
            assertThatThrownBy(() -> device.streams.isStreamIdle(device.context, 0xbad0))
                    .isExactlyInstanceOf(HotbayException.class)
                    .hasMessageContainingAll("709", "does not know the stream");
        }
        expectMisuse(Vendor.ROCM, "an unknown or destroyed handle");
    }

    @Test
    void pollingLeavesAnotherLibrarysLastError() {
        CFunction init = CFunction.of("hipInit", JAVA_INT, JAVA_INT);
        try (OpenDevice device = new OpenDevice(Vendor.ROCM)) {
            long event = device.event();
            HIP.stall(device.stream);
            device.streams.recordEvent(device.context, event, device.stream);
            HIP.fail("hipInit", 304);
            Vendor.ROCM.result(init, 0);
            assertThat(device.streams.isEventDone(device.context, event)).isFalse();
            assertThat(device.streams.isStreamIdle(device.context, device.stream))
                    .isFalse();
            assertThat(Vendor.ROCM.result(CFunction.of("hipGetLastError", JAVA_INT)))
                    .isEqualTo(304);
        }
    }
}
