package dev.hotbay.itests.launcher;

import static dev.hotbay.itests.Command.hotbay;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.emulators.Pocl;
import dev.hotbay.itests.Command;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemoCommandTest {
    @TempDir
    Path folder;

    @Test
    void everyStepPassesOnAFileOfAnyValues() throws IOException {
        Command.Result result = hotbay("demo", anyValues())
                .env("HOTBAY_PYTHON", "/absent/python")
                .run()
                .succeeds();

        assertThat(result.out())
                .containsSubsequence(
                        "no device exists",
                        "bound to host:0",
                        "6 tensors",
                        "All-reduced 5 floating-point tensors",
                        "on the vector path",
                        "from 1.1.0 to 1.1.1",
                        "0 bytes are left",
                        "swapped it on the host 5 times",
                        "Found no NumPy",
                        "All checks passed");
        assertThat(result.err()).isEmpty();
    }

    @Test
    void onOpenClAKernelScalesTheTensors() throws IOException {
        assumeTrue(Pocl.isExpected(), "PoCL is not installed: run cnf/setup/opencl.sh.");
        Command.Result result = hotbay(
                        "demo", anyValues(), "--device", "opencl:0", "--set", "driver.opencl.library=" + Pocl.library())
                .env("HOTBAY_PYTHON", "/absent/python")
                .run()
                .succeeds();

        assertThat(result.out())
                .containsSubsequence("Compiled kernels for opencl:0", "All-reduced 5", "All checks passed");
    }

    @ParameterizedTest
    @CsvSource({"cuda, nccl", "rocm, rccl", "ascend, hccl"})
    void itRunsOnAnEmulatedDeviceAndSaysSo(String vendor, String transport) {
        assertThat(hotbay("demo", "--emulate", vendor)
                        .env("HOTBAY_PYTHON", "/absent/python")
                        .run()
                        .succeeds()
                        .out())
                .containsSubsequence(vendor + ":0 (emulated)", "over " + transport, "All checks passed");
    }

    @Test
    void aFileThatIsNoCheckpointGetsOneMessage() {
        assertThat(hotbay("demo", Command.ROOT.resolve("LICENSE")).run().refusal())
                .contains("LICENSE");
    }

    /** Random bytes hold infinities, NaNs and denormals, whose sums the demo must get right too. */
    private Path anyValues() throws IOException {
        return CheckpointFile.write(folder.resolve("any.safetensors"), """
                {"a":{"dtype":"F32","shape":[65536],"data_offsets":[0,262144]},
                "b":{"dtype":"BF16","shape":[65536],"data_offsets":[262144,393216]},
                "c":{"dtype":"F16","shape":[65536],"data_offsets":[393216,524288]},
                "d":{"dtype":"F64","shape":[],"data_offsets":[524288,524296]},
                "e":{"dtype":"F32","shape":[0],"data_offsets":[524296,524296]},
                "f":{"dtype":"I32","shape":[2],"data_offsets":[524296,524304]}}""", CheckpointFile.randomBytes(524_304));
    }
}
