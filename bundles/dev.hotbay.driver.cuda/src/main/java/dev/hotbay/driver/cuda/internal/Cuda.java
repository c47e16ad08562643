package dev.hotbay.driver.cuda.internal;

import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import java.lang.foreign.StructLayout;

/** What the driver uses of the CUDA driver API. A {@code CUdeviceptr} is a 64-bit integer. */
@CHeader("cuda.h")
final class Cuda {
    static final int CUDA_ERROR_INVALID_VALUE = 1;
    static final int CUDA_ERROR_OUT_OF_MEMORY = 2;
    static final int CUDA_ERROR_DEINITIALIZED = 4;
    static final int CUDA_ERROR_STUB_LIBRARY = 34;
    static final int CUDA_ERROR_DEVICE_UNAVAILABLE = 46;
    static final int CUDA_ERROR_NO_DEVICE = 100;
    static final int CUDA_ERROR_INVALID_CONTEXT = 201;
    static final int CUDA_ERROR_ECC_UNCORRECTABLE = 214;
    static final int CUDA_ERROR_PEER_ACCESS_UNSUPPORTED = 217;
    static final int CUDA_ERROR_NVLINK_UNCORRECTABLE = 220;
    static final int CUDA_ERROR_CONTAINED = 226;
    static final int CUDA_ERROR_NOT_READY = 600;
    static final int CUDA_ERROR_ILLEGAL_ADDRESS = 700;
    static final int CUDA_ERROR_LAUNCH_TIMEOUT = 702;
    static final int CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED = 704;
    static final int CUDA_ERROR_CONTEXT_IS_DESTROYED = 709;
    static final int CUDA_ERROR_ASSERT = 710;
    static final int CUDA_ERROR_TOO_MANY_PEERS = 711;
    static final int CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED = 712;
    static final int CUDA_ERROR_HARDWARE_STACK_ERROR = 714;
    static final int CUDA_ERROR_ILLEGAL_INSTRUCTION = 715;
    static final int CUDA_ERROR_MISALIGNED_ADDRESS = 716;
    static final int CUDA_ERROR_INVALID_ADDRESS_SPACE = 717;
    static final int CUDA_ERROR_INVALID_PC = 718;
    static final int CUDA_ERROR_LAUNCH_FAILED = 719;
    static final int CUDA_ERROR_TENSOR_MEMORY_LEAK = 721;
    static final int CUDA_ERROR_NOT_SUPPORTED = 801;
    static final int CUDA_ERROR_SYSTEM_NOT_READY = 802;
    static final int CUDA_ERROR_SYSTEM_DRIVER_MISMATCH = 803;
    static final int CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE = 804;
    static final int CUDA_ERROR_MPS_CLIENT_TERMINATED = 810;
    static final int CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED = 900;
    static final int CUDA_ERROR_STREAM_CAPTURE_IMPLICIT = 906;
    static final int CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD = 908;
    static final int CUDA_ERROR_EXTERNAL_DEVICE = 911;

    static final int CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16;
    static final int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75;
    static final int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76;
    static final int CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED = 102;
    static final int CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED = 103;
    static final int CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED = 110;
    static final int CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED = 113;
    static final int CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID = 134;

    static final int CU_MEMHOSTALLOC_PORTABLE = 0x1;
    static final int CU_MEMHOSTREGISTER_PORTABLE = 0x1;
    static final int CU_MEMHOSTREGISTER_READ_ONLY = 0x8;
    static final int CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2;
    static final int CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9;
    static final int CU_MEMORYTYPE_DEVICE = 0x2;
    static final int CU_MEMORYTYPE_UNIFIED = 0x4;
    static final int CU_MEMCPY_SRC_ACCESS_ORDER_STREAM = 0x1;
    static final long CU_STREAM_LEGACY = 0x1;
    static final long CU_STREAM_PER_THREAD = 0x2;
    static final int CU_STREAM_NON_BLOCKING = 0x1;
    static final int CU_EVENT_BLOCKING_SYNC = 0x1;
    static final int CU_EVENT_DISABLE_TIMING = 0x2;
    static final int CU_STREAM_CAPTURE_MODE_RELAXED = 2;

    static final int CU_MEM_ALLOCATION_TYPE_PINNED = 0x1;
    static final int CU_MEM_LOCATION_TYPE_DEVICE = 0x1;
    static final int CU_MEM_LOCATION_TYPE_HOST_NUMA = 0x3;
    static final int CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR = 0x1;
    static final int CU_MEM_ACCESS_FLAGS_PROT_READ = 0x1;
    static final int CU_MEM_ACCESS_FLAGS_PROT_READWRITE = 0x3;
    static final int CU_MEM_ALLOC_GRANULARITY_MINIMUM = 0x0;

    static final StructLayout LOCATION =
            structLayout(JAVA_INT.withName("type"), JAVA_INT.withName("id")).withName("CUmemLocation");
    static final StructLayout ACCESS_DESC = structLayout(LOCATION.withName("location"), JAVA_INT.withName("flags"))
            .withName("CUmemAccessDesc");
    static final StructLayout ALLOCATION_PROP = structLayout(
                    JAVA_INT.withName("type"),
                    JAVA_INT.withName("requestedHandleTypes"),
                    LOCATION.withName("location"),
                    ADDRESS.withName("win32HandleMetaData"),
                    structLayout(
                                    JAVA_BYTE.withName("compressionType"),
                                    JAVA_BYTE.withName("gpuDirectRDMACapable"),
                                    JAVA_SHORT.withName("usage"),
                                    sequenceLayout(4, JAVA_BYTE).withName("reserved"))
                            .withName("allocFlags"))
            .withName("CUmemAllocationProp");
    static final StructLayout MEMCPY_2D = structLayout(
                    JAVA_LONG.withName("srcXInBytes"),
                    JAVA_LONG.withName("srcY"),
                    JAVA_INT.withName("srcMemoryType"),
                    paddingLayout(4),
                    ADDRESS.withName("srcHost"),
                    JAVA_LONG.withName("srcDevice"),
                    ADDRESS.withName("srcArray"),
                    JAVA_LONG.withName("srcPitch"),
                    JAVA_LONG.withName("dstXInBytes"),
                    JAVA_LONG.withName("dstY"),
                    JAVA_INT.withName("dstMemoryType"),
                    paddingLayout(4),
                    ADDRESS.withName("dstHost"),
                    JAVA_LONG.withName("dstDevice"),
                    ADDRESS.withName("dstArray"),
                    JAVA_LONG.withName("dstPitch"),
                    JAVA_LONG.withName("WidthInBytes"),
                    JAVA_LONG.withName("Height"))
            .withName("CUDA_MEMCPY2D");
    static final StructLayout MEMCPY_ATTRIBUTES = structLayout(
                    JAVA_INT.withName("srcAccessOrder"),
                    LOCATION.withName("srcLocHint"),
                    LOCATION.withName("dstLocHint"),
                    JAVA_INT.withName("flags"))
            .withName("CUmemcpyAttributes");

    static final CFunction INIT = CFunction.of("cuInit", JAVA_INT, JAVA_INT);
    static final CFunction DRIVER_GET_VERSION = CFunction.of("cuDriverGetVersion", JAVA_INT, ADDRESS);
    static final CFunction GET_ERROR_NAME = CFunction.of("cuGetErrorName", JAVA_INT, JAVA_INT, ADDRESS);
    static final CFunction DEVICE_GET_COUNT = CFunction.of("cuDeviceGetCount", JAVA_INT, ADDRESS);
    static final CFunction DEVICE_GET = CFunction.of("cuDeviceGet", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction DEVICE_GET_NAME = CFunction.of("cuDeviceGetName", JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT);
    static final CFunction DEVICE_GET_UUID = CFunction.of("cuDeviceGetUuid_v2", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction DEVICE_GET_ATTRIBUTE =
            CFunction.of("cuDeviceGetAttribute", JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT);
    static final CFunction DEVICE_CAN_ACCESS_PEER =
            CFunction.of("cuDeviceCanAccessPeer", JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT);
    static final CFunction DEVICE_TOTAL_MEM = CFunction.of("cuDeviceTotalMem_v2", JAVA_INT, ADDRESS, JAVA_INT);

    static final CFunction DEVICE_PRIMARY_CTX_RETAIN =
            CFunction.of("cuDevicePrimaryCtxRetain", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction DEVICE_PRIMARY_CTX_RELEASE =
            CFunction.of("cuDevicePrimaryCtxRelease_v2", JAVA_INT, JAVA_INT);
    static final CFunction CTX_GET_CURRENT = CFunction.of("cuCtxGetCurrent", JAVA_INT, ADDRESS);
    static final CFunction CTX_PUSH_CURRENT = CFunction.of("cuCtxPushCurrent_v2", JAVA_INT, ADDRESS);
    static final CFunction CTX_POP_CURRENT = CFunction.of("cuCtxPopCurrent_v2", JAVA_INT, ADDRESS);
    static final CFunction CTX_GET_DEVICE = CFunction.of("cuCtxGetDevice", JAVA_INT, ADDRESS);
    static final CFunction CTX_ENABLE_PEER_ACCESS = CFunction.of("cuCtxEnablePeerAccess", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction CTX_SYNCHRONIZE = CFunction.of("cuCtxSynchronize", JAVA_INT);

    static final CFunction MEM_GET_INFO = CFunction.of("cuMemGetInfo_v2", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction MEM_ALLOC = CFunction.of("cuMemAlloc_v2", JAVA_INT, ADDRESS, JAVA_LONG);
    static final CFunction MEM_FREE = CFunction.of("cuMemFree_v2", JAVA_INT, JAVA_LONG);
    static final CFunction MEM_HOST_ALLOC = CFunction.of("cuMemHostAlloc", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT);
    static final CFunction MEM_FREE_HOST = CFunction.of("cuMemFreeHost", JAVA_INT, ADDRESS);
    static final CFunction MEM_HOST_REGISTER =
            CFunction.of("cuMemHostRegister_v2", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT);
    static final CFunction MEM_HOST_UNREGISTER = CFunction.of("cuMemHostUnregister", JAVA_INT, ADDRESS);
    static final CFunction MEMCPY_ASYNC =
            CFunction.of("cuMemcpyAsync", JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, ADDRESS);
    static final CFunction MEMCPY_PEER_ASYNC =
            CFunction.of("cuMemcpyPeerAsync", JAVA_INT, JAVA_LONG, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG, ADDRESS);
    static final CFunction MEMCPY_2D_ASYNC = CFunction.of("cuMemcpy2DAsync_v2", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction MEMCPY_BATCH_ASYNC = CFunction.of(
            "cuMemcpyBatchAsync_v2",
            JAVA_INT,
            ADDRESS,
            ADDRESS,
            ADDRESS,
            JAVA_LONG,
            ADDRESS,
            ADDRESS,
            JAVA_LONG,
            ADDRESS);
    static final CFunction MEMSET_D2D8_ASYNC =
            CFunction.of("cuMemsetD2D8Async", JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_BYTE, JAVA_LONG, JAVA_LONG, ADDRESS);
    static final CFunction MEMSET_D8_ASYNC =
            CFunction.of("cuMemsetD8Async", JAVA_INT, JAVA_LONG, JAVA_BYTE, JAVA_LONG, ADDRESS);

    static final CFunction STREAM_CREATE = CFunction.of("cuStreamCreate", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction STREAM_DESTROY = CFunction.of("cuStreamDestroy_v2", JAVA_INT, ADDRESS);
    static final CFunction STREAM_QUERY = CFunction.of("cuStreamQuery", JAVA_INT, ADDRESS);
    static final CFunction STREAM_WAIT_EVENT = CFunction.of("cuStreamWaitEvent", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT);
    static final CFunction EVENT_CREATE = CFunction.of("cuEventCreate", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction EVENT_DESTROY = CFunction.of("cuEventDestroy_v2", JAVA_INT, ADDRESS);
    static final CFunction EVENT_RECORD = CFunction.of("cuEventRecord", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction EVENT_QUERY = CFunction.of("cuEventQuery", JAVA_INT, ADDRESS);
    static final CFunction EVENT_SYNCHRONIZE = CFunction.of("cuEventSynchronize", JAVA_INT, ADDRESS);
    static final CFunction EVENT_ELAPSED_TIME = CFunction.of("cuEventElapsedTime", JAVA_INT, ADDRESS, ADDRESS, ADDRESS);
    static final CFunction EVENT_ELAPSED_TIME_V2 =
            CFunction.of("cuEventElapsedTime_v2", JAVA_INT, ADDRESS, ADDRESS, ADDRESS);

    static final CFunction THREAD_EXCHANGE_STREAM_CAPTURE_MODE =
            CFunction.of("cuThreadExchangeStreamCaptureMode", JAVA_INT, ADDRESS);
    static final CFunction STREAM_BEGIN_CAPTURE = CFunction.of("cuStreamBeginCapture_v2", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction POINTER_GET_ATTRIBUTES =
            CFunction.of("cuPointerGetAttributes", JAVA_INT, JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG);
    static final CFunction STREAM_IS_CAPTURING = CFunction.of("cuStreamIsCapturing", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction STREAM_END_CAPTURE = CFunction.of("cuStreamEndCapture", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GRAPH_INSTANTIATE_WITH_FLAGS =
            CFunction.of("cuGraphInstantiateWithFlags", JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG);
    static final CFunction GRAPH_DESTROY = CFunction.of("cuGraphDestroy", JAVA_INT, ADDRESS);
    static final CFunction GRAPH_LAUNCH = CFunction.of("cuGraphLaunch", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GRAPH_EXEC_DESTROY = CFunction.of("cuGraphExecDestroy", JAVA_INT, ADDRESS);

    static final CFunction MEM_GET_ALLOCATION_GRANULARITY =
            CFunction.of("cuMemGetAllocationGranularity", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT);
    static final CFunction MEM_ADDRESS_RESERVE =
            CFunction.of("cuMemAddressReserve", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    static final CFunction MEM_ADDRESS_FREE = CFunction.of("cuMemAddressFree", JAVA_INT, JAVA_LONG, JAVA_LONG);
    static final CFunction MEM_CREATE = CFunction.of("cuMemCreate", JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG);
    static final CFunction MEM_RELEASE = CFunction.of("cuMemRelease", JAVA_INT, JAVA_LONG);
    static final CFunction MEM_MAP =
            CFunction.of("cuMemMap", JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    static final CFunction MEM_UNMAP = CFunction.of("cuMemUnmap", JAVA_INT, JAVA_LONG, JAVA_LONG);
    static final CFunction MEM_SET_ACCESS =
            CFunction.of("cuMemSetAccess", JAVA_INT, JAVA_LONG, JAVA_LONG, ADDRESS, JAVA_LONG);
    static final CFunction MEM_EXPORT_TO_SHAREABLE_HANDLE =
            CFunction.of("cuMemExportToShareableHandle", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_LONG);
    static final CFunction MEM_IMPORT_FROM_SHAREABLE_HANDLE =
            CFunction.of("cuMemImportFromShareableHandle", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT);

    private Cuda() {}
}
