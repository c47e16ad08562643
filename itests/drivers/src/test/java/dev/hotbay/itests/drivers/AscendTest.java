package dev.hotbay.itests.drivers;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.DeviceLostException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.emulators.Cost;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Knob;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.rig.Rig;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where AscendCL needs care. */
class AscendTest extends OnEmulators {
    private static final Emulator ACL = Emulator.ASCEND;

    @Test
    void aChipWithoutGraphsIsProbedOnceAndDoesEverythingElse() {
        ACL.profile("ascend-310p");
        Driver driver = Vendor.ASCEND.started();
        try (Tour tour = new Tour(driver, () -> {})) {
            tour.run();
            assertThat(driver.ability(Graphs.class)).isEmpty();
        }
        assertThat(driver.limitations()).anyMatch(why -> why.startsWith("No native graphs: this chip"));
        assertThat(ACL.calls("aclmdlRICaptureThreadExchangeMode")).isEqualTo(1);
    }

    @Test
    void theProbeLeavesTheThreadsCaptureMode() {
        int threadLocal = 1;
        try (OpenDevice device = new OpenDevice(Vendor.ASCEND)) {
            Vendor.ASCEND.setCurrentContext(device.context);
            Vendor.ASCEND.exchangeCaptureMode(threadLocal);
            assertThat(Vendor.ASCEND.started().ability(Graphs.class)).isPresent();
            assertThat(Vendor.ASCEND.exchangeCaptureMode(Vendor.GLOBAL_MODE)).isEqualTo(threadLocal);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 16_384, 16_385, 32_768, 3_000_001})
    void aFillSetsJustItsBytesAndPinsLittleHostMemory(int bytes) {
        try (OpenDevice device = new OpenDevice(Vendor.ASCEND)) {
            long memory = device.memory(new byte[bytes + 2]);
            long before = ACL.spent(Cost.FILL_HOST_BYTES);
            device.driver.fill(device.context, memory + 1, (byte) 9, bytes, device.stream);
            assertThat(ACL.spent(Cost.FILL_HOST_BYTES) - before).isBetween(1L, 16_384L);
            byte[] expected = new byte[bytes + 2];
            Arrays.fill(expected, 1, bytes + 1, (byte) 9);
            assertThat(Arrays.mismatch(device.read(memory, bytes + 2), expected))
                    .isEqualTo(-1);
        }
    }

    @Test
    void aFillThatFailsHalfWayHasEndedWhenItThrows() {
        ACL.set(Knob.DELAY_MICROS, 20_000);
        try (OpenDevice device = new OpenDevice(Vendor.ASCEND)) {
            long memory = device.memory(new byte[1 << 20]);
            ACL.fail("aclrtMemcpyAsync", 0, 1, 1);
            assertThatThrownBy(() -> device.driver.fill(device.context, memory, (byte) 9, 1 << 20, device.stream))
                    .hasMessageContaining("aclrtMemcpyAsync failed");
            assertThat(device.streams.isStreamIdle(device.context, device.stream))
                    .isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {107_020, 507_001, 507_011, 507_048, 507_049, 507_050, 507_056, 507_057})
    void aFailedTaskLosesTheDevice(int code) {
        try (Rig rig = Rig.of(Vendor.ASCEND.driver());
                DeviceStream stream = rig.device().newStream();
                Buffer buffer = rig.device().allocate(64)) {
            ACL.lose(0, code);
            assertThatThrownBy(() -> stream.fill(buffer, (byte) 1).await(PATIENCE))
                    .isInstanceOf(DeviceLostException.class)
                    .hasMessageContaining(code + " (ACL_ERROR_RT_");
            assertThat(rig.device().state()).isEqualTo(DeviceState.LOST);
        }
    }

    @Test
    void memoryThatIsNotAlignedToAPageIsNotRegistered() {
        try (Arena arena = Arena.ofConfined();
                OpenDevice device = new OpenDevice(Vendor.ASCEND)) {
            long address = arena.allocate(8192, 4096).address() + 64;
            assertThatThrownBy(() -> device.ability(HostRegistration.class).register(device.context, address, 4096))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContainingAll("4,096", "allocatePinned");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "4.19.90-2107.oe1.aarch64, false",
        "5.4.0, false",
        "5.10.0-60, false",
        "5.10, false",
        "5.11.0, true",
        "6.6.0, true",
        "10.1, true"
    })
    void registrationNeedsARecentLinux(String release, boolean offered) {
        String real = System.setProperty("os.version", release);
        try {
            assertThat(Vendor.ASCEND.started().ability(HostRegistration.class).isPresent())
                    .isEqualTo(offered);
        } finally {
            System.setProperty("os.version", real);
        }
    }

    @Test
    void anErrorIsQuotedAndNotLeftForAnotherLibrary() {
        try (OpenDevice device = new OpenDevice(Vendor.ASCEND)) {
            assertThatThrownBy(() -> device.driver.allocate(device.context, 1L << 50))
                    .hasMessageEndingWith("AscendCL says: EE9999: the emulated runtime gave 207001.");
            assertThat(Vendor.ASCEND.result(CFunction.of("aclrtGetLastError", JAVA_INT, JAVA_INT), 0))
                    .isZero();
            assertThat(Vendor.ASCEND.result(CFunction.of("aclGetRecentErrMsg", ADDRESS)))
                    .isZero();
        }
    }

    @Test
    void aPageableCopyWorksDuringAnotherLibrarysGlobalCapture() {
        try (Arena arena = Arena.ofShared();
                OpenDevice device = new OpenDevice(Vendor.ASCEND)) {
            long theirs = device.keep(device.streams.createStream(device.context));
            long memory = device.memory(new byte[8]);
            long pageable = arena.allocate(8).fill((byte) 4).address();
            device.driver.withContext(device.context, () -> Vendor.ASCEND.beginGlobalCapture(theirs));
            onNewThread(() ->
                    device.driver.copy(device.context, CopyKind.HOST_TO_DEVICE, pageable, memory, 8, device.stream));
            device.keep(device.ability(Graphs.class).endCapture(device.context, theirs));
            assertThat(device.read(memory, 8)).containsOnly(4);
        }
    }

    @Test
    void aMissingLibraryNamesTheScriptThatCannNeeds() {
        assertThatThrownBy(Vendor.ASCEND.driver(Path.of("/nowhere/libascendcl.so"))::devices)
                .hasMessageContaining("set_env.sh");
    }
}
