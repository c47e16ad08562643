package dev.hotbay.driver.cuda.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;

/** What the driver uses of NVRTC. */
@CHeader("nvrtc.h")
final class Nvrtc {
    static final int NVRTC_ERROR_INVALID_OPTION = 5;
    static final int NVRTC_ERROR_COMPILATION = 6;

    static final CFunction GET_ERROR_STRING = CFunction.of("nvrtcGetErrorString", ADDRESS, JAVA_INT);
    static final CFunction GET_NUM_SUPPORTED_ARCHS = CFunction.of("nvrtcGetNumSupportedArchs", JAVA_INT, ADDRESS);
    static final CFunction GET_SUPPORTED_ARCHS = CFunction.of("nvrtcGetSupportedArchs", JAVA_INT, ADDRESS);
    static final CFunction CREATE_PROGRAM =
            CFunction.of("nvrtcCreateProgram", JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction COMPILE_PROGRAM = CFunction.of("nvrtcCompileProgram", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS);
    static final CFunction DESTROY_PROGRAM = CFunction.of("nvrtcDestroyProgram", JAVA_INT, ADDRESS);
    static final CFunction GET_PROGRAM_LOG_SIZE = CFunction.of("nvrtcGetProgramLogSize", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GET_PROGRAM_LOG = CFunction.of("nvrtcGetProgramLog", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GET_CUBIN_SIZE = CFunction.of("nvrtcGetCUBINSize", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GET_CUBIN = CFunction.of("nvrtcGetCUBIN", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GET_PTX_SIZE = CFunction.of("nvrtcGetPTXSize", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GET_PTX = CFunction.of("nvrtcGetPTX", JAVA_INT, ADDRESS, ADDRESS);

    private Nvrtc() {}
}
