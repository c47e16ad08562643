package dev.hotbay.driver.rocm.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;

/** What the driver uses of hipRTC. */
@CHeader("hip/hiprtc.h")
final class HipRtc {
    static final int HIPRTC_ERROR_INVALID_OPTION = 5;
    static final int HIPRTC_ERROR_COMPILATION = 6;

    static final CFunction GET_ERROR_STRING = CFunction.of("hiprtcGetErrorString", ADDRESS, JAVA_INT);
    static final CFunction CREATE_PROGRAM =
            CFunction.of("hiprtcCreateProgram", JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction COMPILE_PROGRAM = CFunction.of("hiprtcCompileProgram", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS);
    static final CFunction DESTROY_PROGRAM = CFunction.of("hiprtcDestroyProgram", JAVA_INT, ADDRESS);
    static final CFunction GET_PROGRAM_LOG_SIZE = CFunction.of("hiprtcGetProgramLogSize", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GET_PROGRAM_LOG = CFunction.of("hiprtcGetProgramLog", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GET_CODE_SIZE = CFunction.of("hiprtcGetCodeSize", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GET_CODE = CFunction.of("hiprtcGetCode", JAVA_INT, ADDRESS, ADDRESS);

    private HipRtc() {}
}
