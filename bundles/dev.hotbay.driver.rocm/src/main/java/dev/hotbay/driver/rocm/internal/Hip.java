package dev.hotbay.driver.rocm.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.CName;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.StructLayout;

/** What the driver uses of HIP. All of it is the same in ROCm 6 and 7. */
@CHeader("hip/hip_runtime_api.h")
final class Hip {
    @CName("hipErrorInvalidValue")
    static final int HIP_ERROR_INVALID_VALUE = 1;

    @CName("hipErrorOutOfMemory")
    static final int HIP_ERROR_OUT_OF_MEMORY = 2;

    @CName("hipErrorDeinitialized")
    static final int HIP_ERROR_DEINITIALIZED = 4;

    @CName("hipErrorInsufficientDriver")
    static final int HIP_ERROR_INSUFFICIENT_DRIVER = 35;

    @CName("hipErrorNoDevice")
    static final int HIP_ERROR_NO_DEVICE = 100;

    @CName("hipErrorInvalidDevice")
    static final int HIP_ERROR_INVALID_DEVICE = 101;

    @CName("hipErrorECCNotCorrectable")
    static final int HIP_ERROR_ECC_NOT_CORRECTABLE = 214;

    @CName("hipErrorNotReady")
    static final int HIP_ERROR_NOT_READY = 600;

    @CName("hipErrorIllegalAddress")
    static final int HIP_ERROR_ILLEGAL_ADDRESS = 700;

    @CName("hipErrorLaunchTimeOut")
    static final int HIP_ERROR_LAUNCH_TIME_OUT = 702;

    @CName("hipErrorContextIsDestroyed")
    static final int HIP_ERROR_CONTEXT_IS_DESTROYED = 709;

    @CName("hipErrorAssert")
    static final int HIP_ERROR_ASSERT = 710;

    @CName("hipErrorHostMemoryAlreadyRegistered")
    static final int HIP_ERROR_HOST_MEMORY_ALREADY_REGISTERED = 712;

    @CName("hipErrorLaunchFailure")
    static final int HIP_ERROR_LAUNCH_FAILURE = 719;

    @CName("hipErrorNotSupported")
    static final int HIP_ERROR_NOT_SUPPORTED = 801;

    @CName("hipErrorStreamCaptureUnsupported")
    static final int HIP_ERROR_STREAM_CAPTURE_UNSUPPORTED = 900;

    @CName("hipErrorStreamCaptureImplicit")
    static final int HIP_ERROR_STREAM_CAPTURE_IMPLICIT = 906;

    @CName("hipErrorStreamCaptureWrongThread")
    static final int HIP_ERROR_STREAM_CAPTURE_WRONG_THREAD = 908;

    @CName("hipDeviceAttributeComputeCapabilityMajor")
    static final int HIP_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 23;

    @CName("hipDeviceAttributeComputeCapabilityMinor")
    static final int HIP_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 61;

    @CName("hipDeviceAttributeMultiprocessorCount")
    static final int HIP_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 63;

    @CName("hipMemoryTypeDevice")
    static final int HIP_MEMORY_TYPE_DEVICE = 2;

    @CName("hipMemcpyHostToHost")
    static final int HIP_MEMCPY_HOST_TO_HOST = 0;

    @CName("hipMemcpyHostToDevice")
    static final int HIP_MEMCPY_HOST_TO_DEVICE = 1;

    @CName("hipMemcpyDeviceToHost")
    static final int HIP_MEMCPY_DEVICE_TO_HOST = 2;

    @CName("hipMemcpyDeviceToDevice")
    static final int HIP_MEMCPY_DEVICE_TO_DEVICE = 3;

    @CName("hipHostMallocPortable")
    static final int HIP_HOST_MALLOC_PORTABLE = 0x1;

    @CName("hipHostRegisterPortable")
    static final int HIP_HOST_REGISTER_PORTABLE = 0x1;

    @CName("hipHostRegisterReadOnly")
    static final int HIP_HOST_REGISTER_READ_ONLY = 0x8;

    @CName("hipStreamPerThread")
    static final long HIP_STREAM_PER_THREAD = 2;

    @CName("hipStreamNonBlocking")
    static final int HIP_STREAM_NON_BLOCKING = 0x1;

    @CName("hipEventDefault")
    static final int HIP_EVENT_DEFAULT = 0x0;

    @CName("hipEventDisableTiming")
    static final int HIP_EVENT_DISABLE_TIMING = 0x2;

    @CName("hipStreamCaptureModeRelaxed")
    static final int HIP_STREAM_CAPTURE_MODE_RELAXED = 2;

    static final StructLayout POINTER_ATTRIBUTE = MemoryLayout.structLayout(
                    JAVA_INT.withName("type"),
                    JAVA_INT.withName("device"),
                    ADDRESS.withName("devicePointer"),
                    ADDRESS.withName("hostPointer"),
                    JAVA_INT.withName("isManaged"),
                    JAVA_INT.withName("allocationFlags"))
            .withName("hipPointerAttribute_t");

    static final CFunction INIT = CFunction.of("hipInit", JAVA_INT, JAVA_INT);
    static final CFunction RUNTIME_GET_VERSION = CFunction.of("hipRuntimeGetVersion", JAVA_INT, ADDRESS);
    static final CFunction GET_ERROR_NAME = CFunction.of("hipGetErrorName", ADDRESS, JAVA_INT);
    static final CFunction GET_LAST_ERROR = CFunction.of("hipGetLastError", JAVA_INT);
    static final CFunction GET_DEVICE_COUNT = CFunction.of("hipGetDeviceCount", JAVA_INT, ADDRESS);
    static final CFunction DEVICE_GET_NAME = CFunction.of("hipDeviceGetName", JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT);
    static final CFunction DEVICE_GET_UUID = CFunction.of("hipDeviceGetUuid", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction DEVICE_GET_PCI_BUS_ID =
            CFunction.of("hipDeviceGetPCIBusId", JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT);
    static final CFunction DEVICE_GET_ATTRIBUTE =
            CFunction.of("hipDeviceGetAttribute", JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT);
    static final CFunction DEVICE_TOTAL_MEM = CFunction.of("hipDeviceTotalMem", JAVA_INT, ADDRESS, JAVA_INT);

    static final CFunction GET_DEVICE = CFunction.of("hipGetDevice", JAVA_INT, ADDRESS);
    static final CFunction SET_DEVICE = CFunction.of("hipSetDevice", JAVA_INT, JAVA_INT);
    static final CFunction DEVICE_SYNCHRONIZE = CFunction.of("hipDeviceSynchronize", JAVA_INT);

    static final CFunction MEM_GET_INFO = CFunction.of("hipMemGetInfo", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction MALLOC = CFunction.of("hipMalloc", JAVA_INT, ADDRESS, JAVA_LONG);
    static final CFunction FREE = CFunction.of("hipFree", JAVA_INT, ADDRESS);
    static final CFunction HOST_MALLOC = CFunction.of("hipHostMalloc", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT);
    static final CFunction HOST_FREE = CFunction.of("hipHostFree", JAVA_INT, ADDRESS);
    static final CFunction HOST_REGISTER = CFunction.of("hipHostRegister", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT);
    static final CFunction HOST_UNREGISTER = CFunction.of("hipHostUnregister", JAVA_INT, ADDRESS);
    static final CFunction MEMCPY_ASYNC =
            CFunction.of("hipMemcpyAsync", JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS);
    static final CFunction MEMCPY_2D_ASYNC = CFunction.of(
            "hipMemcpy2DAsync",
            JAVA_INT,
            ADDRESS,
            JAVA_LONG,
            ADDRESS,
            JAVA_LONG,
            JAVA_LONG,
            JAVA_LONG,
            JAVA_INT,
            ADDRESS);
    static final CFunction MEMSET_2D_ASYNC =
            CFunction.of("hipMemset2DAsync", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_LONG, ADDRESS);
    static final CFunction MEMSET_ASYNC =
            CFunction.of("hipMemsetAsync", JAVA_INT, ADDRESS, JAVA_INT, JAVA_LONG, ADDRESS);

    static final CFunction STREAM_CREATE_WITH_FLAGS =
            CFunction.of("hipStreamCreateWithFlags", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction STREAM_DESTROY = CFunction.of("hipStreamDestroy", JAVA_INT, ADDRESS);
    static final CFunction STREAM_QUERY = CFunction.of("hipStreamQuery", JAVA_INT, ADDRESS);
    static final CFunction STREAM_WAIT_EVENT = CFunction.of("hipStreamWaitEvent", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT);
    static final CFunction EVENT_CREATE_WITH_FLAGS =
            CFunction.of("hipEventCreateWithFlags", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction EVENT_DESTROY = CFunction.of("hipEventDestroy", JAVA_INT, ADDRESS);
    static final CFunction EVENT_RECORD = CFunction.of("hipEventRecord", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction EVENT_QUERY = CFunction.of("hipEventQuery", JAVA_INT, ADDRESS);
    static final CFunction EVENT_ELAPSED_TIME =
            CFunction.of("hipEventElapsedTime", JAVA_INT, ADDRESS, ADDRESS, ADDRESS);

    static final CFunction THREAD_EXCHANGE_STREAM_CAPTURE_MODE =
            CFunction.of("hipThreadExchangeStreamCaptureMode", JAVA_INT, ADDRESS);
    static final CFunction STREAM_BEGIN_CAPTURE = CFunction.of("hipStreamBeginCapture", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction POINTER_GET_ATTRIBUTES = CFunction.of("hipPointerGetAttributes", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction STREAM_IS_CAPTURING = CFunction.of("hipStreamIsCapturing", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction STREAM_END_CAPTURE = CFunction.of("hipStreamEndCapture", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GRAPH_INSTANTIATE_WITH_FLAGS =
            CFunction.of("hipGraphInstantiateWithFlags", JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG);
    static final CFunction GRAPH_DESTROY = CFunction.of("hipGraphDestroy", JAVA_INT, ADDRESS);
    static final CFunction GRAPH_LAUNCH = CFunction.of("hipGraphLaunch", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GRAPH_EXEC_DESTROY = CFunction.of("hipGraphExecDestroy", JAVA_INT, ADDRESS);

    private Hip() {}
}
