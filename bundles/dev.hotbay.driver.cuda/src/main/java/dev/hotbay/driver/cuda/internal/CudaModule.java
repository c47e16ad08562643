package dev.hotbay.driver.cuda.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;

/** What the driver uses of the CUDA driver API for modules and launches. */
@CHeader("cuda.h")
final class CudaModule {
    static final int CUDA_ERROR_INVALID_VALUE = 1;
    static final int CUDA_ERROR_INVALID_IMAGE = 200;
    static final int CUDA_ERROR_NO_BINARY_FOR_GPU = 209;
    static final int CUDA_ERROR_INVALID_PTX = 218;
    static final int CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222;
    static final int CUDA_ERROR_NOT_FOUND = 500;
    static final int CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2;
    static final int CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5;
    static final int CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97;
    static final int CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0;
    static final int CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1;
    static final int CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;

    static final CFunction MODULE_LOAD_DATA = CFunction.of("cuModuleLoadData", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction MODULE_UNLOAD = CFunction.of("cuModuleUnload", JAVA_INT, ADDRESS);
    static final CFunction MODULE_GET_FUNCTION =
            CFunction.of("cuModuleGetFunction", JAVA_INT, ADDRESS, ADDRESS, ADDRESS);
    static final CFunction FUNC_GET_ATTRIBUTE =
            CFunction.of("cuFuncGetAttribute", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS);
    static final CFunction FUNC_SET_ATTRIBUTE =
            CFunction.of("cuFuncSetAttribute", JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT);
    static final CFunction FUNC_GET_PARAM_INFO =
            CFunction.of("cuFuncGetParamInfo", JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, ADDRESS);
    static final CFunction LAUNCH_KERNEL = CFunction.of(
            "cuLaunchKernel",
            JAVA_INT,
            ADDRESS,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            JAVA_INT,
            ADDRESS,
            ADDRESS,
            ADDRESS);

    private CudaModule() {}
}
