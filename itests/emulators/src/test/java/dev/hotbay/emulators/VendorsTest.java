package dev.hotbay.emulators;

import static dev.hotbay.emulators.Library.OUT;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Where the vendors differ. */
class VendorsTest {
    @AfterEach
    void reset() {
        Emulator.ROCM.reset();
        Emulator.ASCEND.reset();
    }

    @Test
    void hipNeedsNoContextAndRemembersTheLastError() {
        Library hip = new Library(Emulator.ROCM.driverLibrary());
        long memory = hip.get("hipMalloc", OUT, 8);
        hip.ok("hipFree", memory);
        assertThat(hip.code("hipFree", memory)).isEqualTo(1);
        assertThat(hip.code("hipGetLastError")).isEqualTo(1);
        hip.ok("hipGetLastError");
    }

    @Test
    void ascendFreesWithoutWaiting() {
        Library acl = new Library(Emulator.ASCEND.driverLibrary());
        acl.ok("aclInit", 0);
        assertThat(acl.code("aclInit", 0)).isEqualTo(100_002);
        acl.ok("aclrtSetDevice", 1);
        long stream = acl.get("aclrtCreateStream", OUT);
        long memory = acl.get("aclrtMalloc", OUT, 8, 0);
        Emulator.ASCEND.stall(stream);
        acl.ok("aclrtMemsetAsync", memory, 8, 1, 8, stream);
        acl.ok("aclrtFree", memory);
        Emulator.ASCEND.release(stream);

        assertThat(acl.code("aclrtSynchronizeStream", stream)).isEqualTo(507_053);
        assertThat(acl.code("aclrtDestroyStream", stream)).isEqualTo(507_053);
        acl.ok("aclrtResetDevice", 1);
        assertThat(Emulator.ASCEND.live()).isEmpty();
    }

    @Test
    void settingsNameEachLibraryOfAStack() {
        assertThat(Emulator.ASCEND.settings())
                .containsOnlyKeys("driver.ascend.library", "collective.hccl.library")
                .allSatisfy((_, file) -> assertThat(Path.of(file)).exists());
    }

    @Test
    void javaListsKnobsAndTalliesAsTheCoreDoes() throws IOException {
        String header = Files.readString(Build.libraries().resolve("../../src/main/c/core/emu.h"))
                .replaceAll("\\s+|EMU_(LIVE_)?", "");
        assertThat(header)
                .contains(
                        listed(Knob.values()) + ",KNOBS}",
                        listed(Live.values()) + ",TALLIES}",
                        listed(Cost.values()) + ",COSTS}");
    }

    private static String listed(Enum<?>[] constants) {
        return "{" + String.join(",", Arrays.stream(constants).map(Enum::name).toList());
    }
}
