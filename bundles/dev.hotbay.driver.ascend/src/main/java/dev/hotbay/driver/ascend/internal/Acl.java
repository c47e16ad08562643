package dev.hotbay.driver.ascend.internal;

import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import java.lang.foreign.StructLayout;

/** What the driver uses of AscendCL. Its error codes are in {@link AclErrors}. */
@CHeader("acl/acl_rt.h")
final class Acl {
    static final int ACL_DEV_ATTR_AICORE_CORE_NUM = 101;
    static final int ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE = 301;

    static final int ACL_MEMCPY_HOST_TO_HOST = 0;
    static final int ACL_MEMCPY_HOST_TO_DEVICE = 1;
    static final int ACL_MEMCPY_DEVICE_TO_HOST = 2;
    static final int ACL_MEMCPY_DEVICE_TO_DEVICE = 3;

    static final int ACL_RT_THREAD_LEVEL = 0;
    static final int ACL_HBM_MEM = 1;
    static final int ACL_MEM_MALLOC_HUGE_FIRST = 0;
    static final int ACL_HOST_REG_PINNED = 0x10000000;
    static final int ACL_STREAM_STATUS_COMPLETE = 0;
    static final int ACL_STOP_ON_FAILURE = 0x1;
    static final int ACL_EVENT_SYNC = 0x1;
    static final int ACL_EVENT_CAPTURE_STREAM_PROGRESS = 0x2;
    static final int ACL_EVENT_TIME_LINE = 0x8;
    static final int ACL_EVENT_RECORDED_STATUS_COMPLETE = 1;
    static final int ACL_MODEL_RI_CAPTURE_MODE_RELAXED = 2;

    static final int ACL_MEM_HANDLE_TYPE_NONE = 0;
    static final int ACL_MEM_ALLOCATION_TYPE_PINNED = 0;
    static final int ACL_HBM_MEM_HUGE = 4;
    static final int ACL_MEM_LOCATION_TYPE_HOST = 0;
    static final int ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM = 0;

    static final StructLayout LOCATION =
            structLayout(JAVA_INT.withName("id"), JAVA_INT.withName("type")).withName("aclrtMemLocation");
    static final StructLayout PHYSICAL_MEM_PROP = structLayout(
                    JAVA_INT.withName("handleType"),
                    JAVA_INT.withName("allocationType"),
                    JAVA_INT.withName("memAttr"),
                    LOCATION.withName("location"),
                    paddingLayout(4),
                    JAVA_LONG.withName("reserve"))
            .withName("aclrtPhysicalMemProp");

    static final CFunction INIT = CFunction.of("aclInit", JAVA_INT, ADDRESS);
    static final CFunction GET_VERSION = CFunction.of("aclrtGetVersion", JAVA_INT, ADDRESS, ADDRESS, ADDRESS);
    static final CFunction GET_LAST_ERROR = CFunction.of("aclrtGetLastError", JAVA_INT, JAVA_INT);
    static final CFunction GET_RECENT_ERR_MSG = CFunction.of("aclGetRecentErrMsg", ADDRESS);
    static final CFunction GET_DEVICE_COUNT = CFunction.of("aclrtGetDeviceCount", JAVA_INT, ADDRESS);
    static final CFunction GET_SOC_NAME = CFunction.of("aclrtGetSocName", ADDRESS);
    static final CFunction GET_DEVICE_INFO = CFunction.of("aclrtGetDeviceInfo", JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS);
    static final CFunction DEVICE_GET_UUID = CFunction.of("aclrtDeviceGetUuid", JAVA_INT, JAVA_INT, ADDRESS);

    static final CFunction SET_DEVICE = CFunction.of("aclrtSetDevice", JAVA_INT, JAVA_INT);
    static final CFunction RESET_DEVICE = CFunction.of("aclrtResetDevice", JAVA_INT, JAVA_INT);
    static final CFunction GET_CURRENT_CONTEXT = CFunction.of("aclrtGetCurrentContext", JAVA_INT, ADDRESS);
    static final CFunction SET_CURRENT_CONTEXT = CFunction.of("aclrtSetCurrentContext", JAVA_INT, ADDRESS);
    static final CFunction SYNCHRONIZE_DEVICE = CFunction.of("aclrtSynchronizeDevice", JAVA_INT);

    static final CFunction GET_MEM_INFO = CFunction.of("aclrtGetMemInfo", JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction MALLOC = CFunction.of("aclrtMalloc", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT);
    static final CFunction FREE = CFunction.of("aclrtFree", JAVA_INT, ADDRESS);
    static final CFunction MALLOC_HOST = CFunction.of("aclrtMallocHost", JAVA_INT, ADDRESS, JAVA_LONG);
    static final CFunction FREE_HOST = CFunction.of("aclrtFreeHost", JAVA_INT, ADDRESS);
    static final CFunction HOST_REGISTER = CFunction.of("aclrtHostRegisterV2", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT);
    static final CFunction HOST_UNREGISTER = CFunction.of("aclrtHostUnregister", JAVA_INT, ADDRESS);
    static final CFunction MEMCPY_ASYNC =
            CFunction.of("aclrtMemcpyAsync", JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS);
    static final CFunction MEMCPY_2D_ASYNC = CFunction.of(
            "aclrtMemcpy2dAsync",
            JAVA_INT,
            ADDRESS,
            JAVA_LONG,
            ADDRESS,
            JAVA_LONG,
            JAVA_LONG,
            JAVA_LONG,
            JAVA_INT,
            ADDRESS);
    static final CFunction MEMSET_ASYNC =
            CFunction.of("aclrtMemsetAsync", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_LONG, ADDRESS);

    static final CFunction CREATE_STREAM = CFunction.of("aclrtCreateStream", JAVA_INT, ADDRESS);
    static final CFunction SET_STREAM_FAILURE_MODE =
            CFunction.of("aclrtSetStreamFailureMode", JAVA_INT, ADDRESS, JAVA_LONG);
    static final CFunction DESTROY_STREAM = CFunction.of("aclrtDestroyStream", JAVA_INT, ADDRESS);
    static final CFunction SYNCHRONIZE_STREAM = CFunction.of("aclrtSynchronizeStream", JAVA_INT, ADDRESS);
    static final CFunction STREAM_QUERY = CFunction.of("aclrtStreamQuery", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction STREAM_WAIT_EVENT = CFunction.of("aclrtStreamWaitEvent", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction CREATE_EVENT_EX_WITH_FLAG =
            CFunction.of("aclrtCreateEventExWithFlag", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction DESTROY_EVENT = CFunction.of("aclrtDestroyEvent", JAVA_INT, ADDRESS);
    static final CFunction RECORD_EVENT = CFunction.of("aclrtRecordEvent", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction QUERY_EVENT_STATUS = CFunction.of("aclrtQueryEventStatus", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction EVENT_ELAPSED_TIME =
            CFunction.of("aclrtEventElapsedTime", JAVA_INT, ADDRESS, ADDRESS, ADDRESS);

    static final CFunction RI_CAPTURE_THREAD_EXCHANGE_MODE =
            CFunction.of("aclmdlRICaptureThreadExchangeMode", JAVA_INT, ADDRESS);
    static final CFunction RI_CAPTURE_BEGIN = CFunction.of("aclmdlRICaptureBegin", JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction RI_CAPTURE_GET_INFO =
            CFunction.of("aclmdlRICaptureGetInfo", JAVA_INT, ADDRESS, ADDRESS, ADDRESS);
    static final CFunction RI_CAPTURE_END = CFunction.of("aclmdlRICaptureEnd", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction RI_EXECUTE_ASYNC = CFunction.of("aclmdlRIExecuteAsync", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction RI_DESTROY = CFunction.of("aclmdlRIDestroy", JAVA_INT, ADDRESS);

    static final CFunction MEM_GET_ALLOCATION_GRANULARITY =
            CFunction.of("aclrtMemGetAllocationGranularity", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS);
    static final CFunction RESERVE_MEM_ADDRESS =
            CFunction.of("aclrtReserveMemAddress", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS, JAVA_LONG);
    static final CFunction RELEASE_MEM_ADDRESS = CFunction.of("aclrtReleaseMemAddress", JAVA_INT, ADDRESS);
    static final CFunction MALLOC_PHYSICAL =
            CFunction.of("aclrtMallocPhysical", JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG);
    static final CFunction FREE_PHYSICAL = CFunction.of("aclrtFreePhysical", JAVA_INT, ADDRESS);
    static final CFunction MAP_MEM =
            CFunction.of("aclrtMapMem", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS, JAVA_LONG);
    static final CFunction UNMAP_MEM = CFunction.of("aclrtUnmapMem", JAVA_INT, ADDRESS);

    private Acl() {}
}
