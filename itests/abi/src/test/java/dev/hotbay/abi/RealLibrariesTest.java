package dev.hotbay.abi;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The vendors' own libraries, from conda-forge, each in a process of its own. */
class RealLibrariesTest {
    private static final String CUDA = "cuda/cuda-compat/libcuda.so.1";
    private static final String CUDA_STUB = "cuda-stub/targets/x86_64-linux/lib/stubs/libcuda.so";
    private static final String CUFILE = "cufile/lib/libcufile.so.0";
    private static final String HIP = "hip/lib/libamdhip64.so.6";

    @TempDir
    Path scratch;

    @ParameterizedTest
    @CsvSource({CUDA + ", cuda.h", "nccl/lib/libnccl.so.2, nccl.h", CUFILE + ", cufile.h", HIP + ", hip/"})
    void everyBoundSymbolResolves(String file, String header) throws Exception {
        List<String> command = new ArrayList<>();
        Path library = prepare(file, command);
        Path source = scratch.resolve("resolve.c");
        try (InputStream text = getClass().getResourceAsStream("resolve.c")) {
            Files.copy(text, source);
        }
        String resolve = scratch.resolve("resolve").toString();
        Tools.run(List.of("cc", "-o", resolve, source.toString(), "-ldl"));

        command.addAll(List.of(resolve, library.toString(), "notInAnyLibrary"));
        command.addAll(Binding.symbolsOf(header));
        // conda-forge has HIP 6.
        Binding.ALL.stream().filter(Binding::needsHip7).forEach(binding -> command.removeAll(binding.symbols()));
        assertThat(Tools.run(command).lines()).containsExactly("notInAnyLibrary");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                CUDA + "; driver.cuda; cuInit failed with code 100 .CUDA_ERROR_NO_DEVICE",
                CUDA_STUB + "; driver.cuda; cuInit failed with code 34 .CUDA_ERROR_STUB_LIBRARY",
                HIP + "; driver.rocm; hipInit failed with code 100 .hipErrorNoDevice",
                // Where it can be opened, cuFile is only of use once there is a CUDA device.
                CUFILE + "; storage.cufile; cuFile cannot be used without /proc/modules|cuFile from "
            })
    void devicesSaysWhyThereIsNoDevice(String file, String bundle, String reason) throws Exception {
        List<String> command = new ArrayList<>();
        Path library = prepare(file, command);
        Tools.assumeNoGpu();
        command.addAll(List.of("env", "--chdir=" + scratch, "HOME=" + scratch, "HOTBAY_NO_BUILD=1"));
        command.addAll(List.of(
                "JAVA_HOME=" + System.getProperty("java.home"),
                Tools.ROOT.resolve("hotbay").toString()));
        command.addAll(List.of("devices", "--set", bundle + ".library=" + library));

        assertThat(Tools.run(command).replaceAll("\\s+", " "))
                .contains("host:0")
                .containsPattern(reason);
    }

    /** Under root the real libcuda would try to load kernel modules, so a copy of it runs as nobody. */
    private Path prepare(String file, List<String> command) throws IOException {
        Path library = Tools.realLibrary(file);
        if (!file.equals(CUDA) || !Files.getAttribute(scratch, "unix:uid").equals(0)) {
            return library;
        }
        Files.setPosixFilePermissions(scratch, PosixFilePermissions.fromString("rwxrwxrwx"));
        command.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
        return Files.copy(library, scratch.resolve(library.getFileName()));
    }
}
