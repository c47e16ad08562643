package dev.hotbay.driver.cuda.internal;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.kernel.RuntimeCompiler;
import dev.hotbay.shared.kernel.RuntimeCompiler.Output;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Compiles CUDA C++ with <a href="https://docs.nvidia.com/cuda/nvrtc/">NVRTC</a>. */
record CudaCompiler(RuntimeCompiler nvrtc) {
    private static final int OLDEST_MAJOR = 12;
    private static final Output CUBIN = new Output(Nvrtc.GET_CUBIN_SIZE, Nvrtc.GET_CUBIN);
    private static final Output PTX = new Output(Nvrtc.GET_PTX_SIZE, Nvrtc.GET_PTX);
    private static final RuntimeCompiler.Api API = new RuntimeCompiler.Api(
            "NVRTC 12 or later",
            "driver.cuda.compiler",
            Nvrtc.GET_ERROR_STRING,
            Nvrtc.CREATE_PROGRAM,
            Nvrtc.COMPILE_PROGRAM,
            Nvrtc.DESTROY_PROGRAM,
            new Output(Nvrtc.GET_PROGRAM_LOG_SIZE, Nvrtc.GET_PROGRAM_LOG),
            List.of(Nvrtc.NVRTC_ERROR_INVALID_OPTION, Nvrtc.NVRTC_ERROR_COMPILATION));

    /** Looks for no major version above the driver's, which could not load what that one writes. */
    static CudaCompiler find(Optional<Path> setting, Optional<Path> driver, int driverMajor) {
        List<String> names = IntStream.iterate(
                        Math.max(driverMajor, OLDEST_MAJOR), major -> major >= OLDEST_MAJOR, major -> major - 1)
                .mapToObj(major -> "libnvrtc.so." + major)
                .toList();
        List<String> everywhere = new ArrayList<>(names);
        names.forEach(name -> everywhere.add("/usr/local/cuda/lib64/" + name));
        return new CudaCompiler(RuntimeCompiler.find(API, setting, driver, everywhere));
    }

    /**
     * Gives a cubin, which any driver of the same major version loads. For a GPU that is newer than this NVRTC it gives
     * PTX, for the driver to finish.
     *
     * @param capability the GPU's compute capability, such as 90
     */
    byte[] compile(String source, List<String> options, int capability) {
        int target = newestTargetUpTo(capability);
        List<String> all = new ArrayList<>(options);
        if (options.stream()
                .noneMatch(option -> option.startsWith("--gpu-architecture") || option.startsWith("-arch"))) {
            all.addFirst("--gpu-architecture=" + (target == capability ? "sm_" : "compute_") + target);
        }
        boolean virtual =
                all.stream().anyMatch(option -> option.matches("(?:(?:--gpu-architecture|-arch)[= ])?compute_\\w+"));
        return nvrtc.compile(source, all, virtual ? PTX : CUBIN);
    }

    private int newestTargetUpTo(int capability) {
        try (Scratch count = Scratch.take(Integer.BYTES)) {
            nvrtc.call(Nvrtc.GET_NUM_SUPPORTED_ARCHS, count.address());
            try (Scratch targets = Scratch.take((long) count.getInt(0) * Integer.BYTES)) {
                nvrtc.call(Nvrtc.GET_SUPPORTED_ARCHS, targets.address());
                return IntStream.range(0, count.getInt(0))
                        .map(index -> targets.getInt((long) index * Integer.BYTES))
                        .filter(target -> target <= capability)
                        .max()
                        .orElseThrow(() -> new UnavailableException(nvrtc.library() + " no longer compiles for sm_"
                                + capability + ". Name an older NVRTC in the setting " + API.setting() + "."));
            }
        }
    }
}
