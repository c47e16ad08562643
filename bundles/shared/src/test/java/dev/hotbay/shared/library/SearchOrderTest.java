package dev.hotbay.shared.library;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.ffm.NativeLibrary;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SearchOrderTest {
    private static final List<String> NCCL = List.of("libnccl.so.2", "libnccl.so", "/opt/usual/libnccl.so.2");

    @TempDir
    Path root;

    @Test
    void wheelsComeBeforeCondaTheToolkitAndTheSystem() throws IOException {
        String wheel = touch("wheel/libnccl.so");
        String conda = touch("conda/lib/libnccl.so.2");
        String toolkit = touch("cuda/lib64/libnccl.so.2");
        assertThat(order().files(NCCL)).containsExactly(wheel, conda, toolkit, NCCL.get(0), NCCL.get(1), NCCL.get(2));
    }

    @Test
    void theCudaDriverIsOnlyEverTheSystems() throws IOException {
        touch("cuda/lib64/libcuda.so.1");
        assertThat(order().files(List.of("libcuda.so.1"))).containsExactly("libcuda.so.1");
    }

    @Test
    void aLoadedCopyIsTheOnlyOneAndItsCompanionsAreLookedForBesideIt() throws Exception {
        String hip = touch("torch/lib/libamdhip64.so");
        String rccl = touch("torch/lib/librccl.so");
        touch("wheel/libamdhip64.so.7");
        touch("wheel/librccl.so.1");
        run("cc", "-shared", "-Wl,-soname,libamdhip64.so.6", "-o", hip, "-x", "c", touch("empty.c"));
        NativeLibrary inUse = NativeLibrary.open(hip);

        List<String> names = List.of("libamdhip64.so.7", "libamdhip64.so.6");
        assertThat(order().files(names)).containsExactly(hip);
        assertThat(SearchOrder.search("", names).find().orElseThrow().handle()).isEqualTo(inUse.handle());
        assertThat(order().files(List.of("librccl.so.1", "librccl.so"))).startsWith(rccl);
        assertThat(SearchOrder.search("/nowhere/hip.so", names).reason()).isEqualTo("/nowhere/hip.so was not found.");
    }

    @Test
    void aVirtualEnvironmentTellsOfItsWheels() throws Exception {
        assumeTrue(new File("/usr/bin/python3").canExecute(), "There is no Python.");
        Path venv = root.resolve("my venv");
        run("/usr/bin/python3", "-m", "venv", "--without-pip", venv.toString());
        Path site;
        try (var versions = Files.list(venv.resolve("lib"))) {
            site = versions.findFirst().orElseThrow().resolve("site-packages");
        }
        List<File> folders = List.of("nvidia/nccl/lib", "nvidia/cu13/lib", "_rocm_sdk_core/lib", "torch/lib").stream()
                .map(folder -> site.resolve(folder).toFile())
                .toList();
        assertThat(folders).allMatch(File::mkdirs);

        Thread.currentThread().interrupt();
        List<File> found = PythonFolders.of(venv.resolve("bin/python").toString());
        assertThat(Thread.interrupted()).isTrue();
        assertThat(found).isEqualTo(folders);
    }

    @Test
    void pythonIsAskedOnceItExistsAndNeverAgainYetLaterWheelsAreFound() throws Exception {
        Path python = root.resolve("python");
        assertThat(PythonFolders.of(python.toString())).isEmpty();
        Files.writeString(python, """
                #!/bin/sh
                echo asked >>"$0.calls"
                printf 'hotbay.path=%s/site\\nhotbay.prefix=%s\\n' "${0%/*}" "${0%/*}"
                """);
        assertThat(python.toFile().setExecutable(true)).isTrue();
        assertThat(PythonFolders.of(python.toString())).isEmpty();

        File wheel = new File(touch("site/nvidia/nccl/lib/libnccl.so.2")).getParentFile();
        touch("conda-meta/history");
        File conda = new File(touch("lib/libnccl.so.2")).getParentFile();
        assertThat(PythonFolders.of(python.toString())).containsExactly(wheel, conda);
        assertThat(root.resolve("python.calls")).hasContent("asked");
    }

    @Test
    void whatIsNoPythonHasNoFolders() {
        assertThat(PythonFolders.of("/nowhere/python")).isEmpty();
        assertThat(PythonFolders.of("false")).isEmpty();
    }

    private SearchOrder order() {
        return new SearchOrder(
                Map.of("CONDA_PREFIX", root + "/conda", "CUDA_HOME", root + "/cuda"),
                () -> List.of(root.resolve("wheel").toFile()));
    }

    private String touch(String name) throws IOException {
        Path file = root.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.createFile(file).toString();
    }

    private static void run(String... command) throws Exception {
        assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
    }
}
