package dev.hotbay.driver.rocm.internal;

import dev.hotbay.shared.kernel.RuntimeCompiler;
import dev.hotbay.shared.kernel.RuntimeCompiler.Output;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Compiles HIP C++ with hipRTC. */
record HipCompiler(RuntimeCompiler hiprtc) {
    private static final List<String> NAMES =
            List.of("libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so", "/opt/rocm/lib/libhiprtc.so");
    private static final RuntimeCompiler.Api API = new RuntimeCompiler.Api(
            "hipRTC",
            "driver.rocm.compiler",
            HipRtc.GET_ERROR_STRING,
            HipRtc.CREATE_PROGRAM,
            HipRtc.COMPILE_PROGRAM,
            HipRtc.DESTROY_PROGRAM,
            new Output(HipRtc.GET_PROGRAM_LOG_SIZE, HipRtc.GET_PROGRAM_LOG),
            List.of(HipRtc.HIPRTC_ERROR_INVALID_OPTION, HipRtc.HIPRTC_ERROR_COMPILATION));

    static HipCompiler find(Optional<Path> setting, Optional<Path> driver) {
        return new HipCompiler(RuntimeCompiler.find(API, setting, driver, NAMES));
    }

    /**
     * Gives a code object. Without a target, hipRTC would ask whichever {@code libamdhip64.so} it finds by name, which
     * may be a second copy of HIP.
     *
     * @param target the GPU's, such as {@code gfx90a:sramecc+:xnack-}
     */
    byte[] compile(String source, List<String> options, String target) {
        List<String> all = new ArrayList<>(options);
        if (options.stream().noneMatch(option -> option.matches("--(offload-arch|gpu-architecture)=.*"))) {
            all.addFirst("--offload-arch=" + target);
        }
        return hiprtc.compile(source, all, new Output(HipRtc.GET_CODE_SIZE, HipRtc.GET_CODE));
    }
}
