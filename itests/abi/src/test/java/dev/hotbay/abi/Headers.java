package dev.hotbay.abi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The real headers of one vendor stack. See the module's README for the folder of checkouts. */
enum Headers {
    /** What conda-forge has, and the C library's own. */
    PACKAGED,
    OPENCL,
    NVRTC,
    ONNX_RUNTIME,
    HIP_6,
    HIP_7,
    ASCEND;

    static final Path EMULATORS = Tools.ROOT.resolve("itests/emulators/src/main/c");
    private static final String SETTING = "hotbay.checkouts";

    /** Gives the compiler's options, having written into {@code scratch} what a vendor's own build would generate. */
    List<String> options(Path scratch) throws IOException {
        List<String> options = new ArrayList<>(List.of("-D_GNU_SOURCE", "-I" + scratch));
        switch (this) {
            case PACKAGED -> options.addAll(List.of(installed("headers"), "-I" + EMULATORS.resolve("include/shims")));
            case OPENCL -> options.addAll(List.of(installed("opencl"), "-DCL_TARGET_OPENCL_VERSION=200"));
            case NVRTC -> options.add(installed("nvrtc-header"));
            case ONNX_RUNTIME -> options.add(installed("onnxruntime-header"));
            case HIP_6 -> {
                write(scratch, Map.of("hip/hip_version.h", "#define HIP_VERSION_MAJOR 6"));
                options.addAll(rocm(scratch, "HIP/include", "clr/hipamd/include"));
            }
            case HIP_7 -> options.addAll(rocm(scratch, "hip7/include"));
            case ASCEND -> options.addAll(ascend(scratch));
        }
        return options;
    }

    /** A script of cnf/setup fills the folder of its own name. */
    private static String installed(String script) {
        Path headers = Tools.CACHE.resolve(script).resolve("include");
        return Files.exists(headers) ? "-I" + headers : Tools.missing("what cnf/setup/" + script + ".sh installs");
    }

    private static List<String> rocm(Path scratch, String... hipFolders) throws IOException {
        String rccl = Files.readString(checkedOut("rccl/src/nccl.h.in"))
                .replace("${NCCL_SUFFIX}", "")
                .replaceAll("\\$\\{\\w+}", "2");
        write(
                scratch,
                Map.of(
                        "nccl.h", rccl,
                        "rccl/rccl.h", "#include <nccl.h>",
                        "hip/hip_runtime.h", "#include <hip/hip_runtime_api.h>",
                        "hip/hip_fp16.h", ""));
        List<String> options = new ArrayList<>(List.of("-D__HIP_PLATFORM_AMD__", "-D__HIP_DISABLE_CPP_FUNCTIONS__"));
        options.add("-I" + checkedOut("hipFile/include"));
        for (String folder : hipFolders) {
            options.add("-I" + checkedOut(folder));
        }
        return options;
    }

    /** HCCL's repository has the collectives; the copy in PyTorch's adapter has the communicators and the types. */
    private static List<String> ascend(Path scratch) throws IOException {
        write(
                scratch,
                Map.of(
                        "hccl/hccl.h", "#pragma once\n#include \"" + checkedOut("hccl/include/hccl.h") + "\"",
                        // The two have one include guard.
                        "hccl/hccl_comm.h", "#undef HCCL_H_\n#include <third_party/hccl/inc/hccl/hccl.h>",
                        "hccl/hccl_types.h", "#include <third_party/hccl/inc/hccl/hccl_types.h>",
                        "third_party/acl/inc/acl/acl.h", "#include <acl/acl.h>"));
        return List.of("-I" + checkedOut("runtime/include/external"), "-I" + checkedOut("pytorch"));
    }

    private static Path checkedOut(String path) {
        String folder = System.getProperty(SETTING, "");
        assumeFalse(folder.isEmpty(), "No package has these headers. Name a folder of checkouts with -D" + SETTING);
        Path file = Tools.ROOT.resolve(folder).resolve(path);
        assertThat(file).exists();
        return file;
    }

    private static void write(Path scratch, Map<String, String> files) throws IOException {
        for (Map.Entry<String, String> file : files.entrySet()) {
            Path path = scratch.resolve(file.getKey());
            Files.createDirectories(path.getParent());
            Files.writeString(path, file.getValue() + "\n");
        }
    }
}
