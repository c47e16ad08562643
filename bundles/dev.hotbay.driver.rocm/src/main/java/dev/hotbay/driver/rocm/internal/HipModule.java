package dev.hotbay.driver.rocm.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.CName;

/** What the driver uses of the HIP runtime for modules and launches. */
@CHeader("hip/hip_runtime_api.h")
final class HipModule {
    static final int HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0;
    static final int HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;

    @CName("hipErrorInvalidImage")
    static final int HIP_ERROR_INVALID_IMAGE = 200;

    @CName("hipErrorNoBinaryForGpu")
    static final int HIP_ERROR_NO_BINARY_FOR_GPU = 209;

    @CName("hipErrorInvalidKernelFile")
    static final int HIP_ERROR_INVALID_KERNEL_FILE = 218;

    @CName("hipErrorNotFound")
    static final int HIP_ERROR_NOT_FOUND = 500;

    @CName("hipDeviceAttributeMaxBlockDimX")
    static final int HIP_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 26;

    @CName("hipDeviceAttributeMaxGridDimX")
    static final int HIP_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 29;

    static final int HIP_LAUNCH_PARAM_BUFFER_POINTER = 1;

    static final int HIP_LAUNCH_PARAM_BUFFER_SIZE = 2;

    static final int HIP_LAUNCH_PARAM_END = 3;

    @CName("sizeof(hipDeviceProp_tR0600)")
    static final int PROPERTIES_BYTES = 1472;

    @CName("offsetof(hipDeviceProp_tR0600, gcnArchName)")
    static final int PROPERTIES_ARCH_NAME = 1160;

    static final CFunction GET_DEVICE_PROPERTIES =
            CFunction.of("hipGetDevicePropertiesR0600", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction MODULE_LOAD_DATA = CFunction.of("hipModuleLoadData", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction MODULE_UNLOAD = CFunction.of("hipModuleUnload", JAVA_INT, ADDRESS);
    static final CFunction MODULE_GET_FUNCTION =
            CFunction.of("hipModuleGetFunction", JAVA_INT, ADDRESS, ADDRESS, ADDRESS);
    static final CFunction FUNC_GET_ATTRIBUTE =
            CFunction.of("hipFuncGetAttribute", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS);
    static final CFunction MODULE_LAUNCH_KERNEL = CFunction.of(
            "hipModuleLaunchKernel",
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

    private HipModule() {}
}
