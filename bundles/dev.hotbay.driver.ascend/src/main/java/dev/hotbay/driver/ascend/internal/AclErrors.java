package dev.hotbay.driver.ascend.internal;

import dev.hotbay.ffm.CHeader;
import dev.hotbay.shared.driver.ErrorKind;

/** The error codes of AscendCL that these calls can meet. The library has no function that names them. */
@CHeader({"acl/acl_rt.h", "acl/error_codes/rt_error_codes.h"})
final class AclErrors {
    static final int ACL_ERROR_INVALID_PARAM = 100000;
    static final int ACL_ERROR_UNINITIALIZE = 100001;
    static final int ACL_ERROR_REPEAT_INITIALIZE = 100002;
    static final int ACL_ERROR_RT_PARAM_INVALID = 107000;
    static final int ACL_ERROR_RT_INVALID_DEVICEID = 107001;
    static final int ACL_ERROR_RT_CONTEXT_NULL = 107002;
    static final int ACL_ERROR_RT_STREAM_CONTEXT = 107003;
    static final int ACL_ERROR_RT_INVALID_HANDLE = 107017;
    static final int ACL_ERROR_RT_TASK_TIMEOUT = 107020;
    static final int ACL_ERROR_RT_DEVICE_TASK_ABORT = 107022;
    static final int ACL_ERROR_RT_CAPTURE_DEPENDENCY = 107024;
    static final int ACL_ERROR_RT_STREAM_UNJOINED = 107025;
    static final int ACL_ERROR_RT_MODEL_CAPTURED = 107026;
    static final int ACL_ERROR_RT_STREAM_CAPTURED = 107027;
    static final int ACL_ERROR_RT_EVENT_CAPTURED = 107028;
    static final int ACL_ERROR_RT_STREAM_NOT_CAPTURED = 107029;
    static final int ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT = 107030;
    static final int ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT = 107031;
    static final int ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED = 107036;
    static final int ACL_ERROR_RT_MODEL_RUNNING = 107037;
    static final int ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD = 107038;
    static final int ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC = 107041;
    static final int ACL_ERROR_BAD_ALLOC = 200000;
    static final int ACL_ERROR_API_NOT_SUPPORT = 200001;
    static final int ACL_ERROR_FEATURE_UNSUPPORTED = 200006;
    static final int ACL_ERROR_RT_FEATURE_NOT_SUPPORT = 207000;
    static final int ACL_ERROR_RT_MEMORY_ALLOCATION = 207001;
    static final int ACL_ERROR_RT_MEMORY_FREE = 207002;
    static final int ACL_ERROR_RT_NO_DEVICE = 207004;
    static final int ACL_ERROR_RT_RESOURCE_ALLOC_FAIL = 207005;
    static final int ACL_ERROR_RT_NO_PERMISSION = 207006;
    static final int ACL_ERROR_RT_NO_EVENT_RESOURCE = 207007;
    static final int ACL_ERROR_RT_NO_STREAM_RESOURCE = 207008;
    static final int ACL_ERROR_RT_DEVICE_OOM = 207018;
    static final int ACL_ERROR_INTERNAL_ERROR = 500000;
    static final int ACL_ERROR_FAILURE = 500001;
    static final int ACL_ERROR_RT_FAILURE = 500003;
    static final int ACL_ERROR_DRV_FAILURE = 500004;
    static final int ACL_ERROR_RT_INTERNAL_ERROR = 507000;
    static final int ACL_ERROR_RT_TS_ERROR = 507001;
    static final int ACL_ERROR_RT_SOC_VERSION = 507008;
    static final int ACL_ERROR_RT_LOST_HEARTBEAT = 507010;
    static final int ACL_ERROR_RT_MODEL_EXECUTE = 507011;
    static final int ACL_ERROR_RT_SYS_DMA = 507013;
    static final int ACL_ERROR_RT_AICORE_TIMEOUT = 507014;
    static final int ACL_ERROR_RT_AICORE_EXCEPTION = 507015;
    static final int ACL_ERROR_RT_AICORE_TRAP_EXCEPTION = 507016;
    static final int ACL_ERROR_RT_AICPU_TIMEOUT = 507017;
    static final int ACL_ERROR_RT_AICPU_EXCEPTION = 507018;
    static final int ACL_ERROR_RT_DEV_SETUP_ERROR = 507033;
    static final int ACL_ERROR_RT_VECTOR_CORE_TIMEOUT = 507034;
    static final int ACL_ERROR_RT_VECTOR_CORE_EXCEPTION = 507035;
    static final int ACL_ERROR_RT_VECTOR_CORE_TRAP_EXCEPTION = 507036;
    static final int ACL_ERROR_RT_FFTS_PLUS_TIMEOUT = 507048;
    static final int ACL_ERROR_RT_FFTS_PLUS_EXCEPTION = 507049;
    static final int ACL_ERROR_RT_FFTS_PLUS_TRAP_EXCEPTION = 507050;
    static final int ACL_ERROR_RT_DEVICE_MEM_ERROR = 507053;
    static final int ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR = 507054;
    static final int ACL_ERROR_RT_SUSPECT_DEVICE_MEM_ERROR = 507055;
    static final int ACL_ERROR_RT_LINK_ERROR = 507056;
    static final int ACL_ERROR_RT_SUSPECT_REMOTE_ERROR = 507057;
    static final int ACL_ERROR_RT_DRV_INTERNAL_ERROR = 507899;
    static final int ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED = 507903;

    private AclErrors() {}

    static ErrorKind errorKind(int code) {
        return switch (code) {
            case ACL_ERROR_BAD_ALLOC, ACL_ERROR_RT_MEMORY_ALLOCATION, ACL_ERROR_RT_DEVICE_OOM -> ErrorKind.EXHAUSTED;
            // One failed task, a collective's included, stops the whole context, and every later call gives its code.
            case ACL_ERROR_RT_DEVICE_TASK_ABORT,
                    ACL_ERROR_RT_TASK_TIMEOUT,
                    ACL_ERROR_RT_TS_ERROR,
                    ACL_ERROR_RT_MODEL_EXECUTE,
                    ACL_ERROR_RT_FFTS_PLUS_TIMEOUT,
                    ACL_ERROR_RT_FFTS_PLUS_EXCEPTION,
                    ACL_ERROR_RT_FFTS_PLUS_TRAP_EXCEPTION,
                    ACL_ERROR_RT_LINK_ERROR,
                    ACL_ERROR_RT_SUSPECT_REMOTE_ERROR,
                    ACL_ERROR_RT_LOST_HEARTBEAT,
                    ACL_ERROR_RT_SYS_DMA,
                    ACL_ERROR_RT_AICORE_TIMEOUT,
                    ACL_ERROR_RT_AICORE_EXCEPTION,
                    ACL_ERROR_RT_AICORE_TRAP_EXCEPTION,
                    ACL_ERROR_RT_AICPU_TIMEOUT,
                    ACL_ERROR_RT_AICPU_EXCEPTION,
                    ACL_ERROR_RT_VECTOR_CORE_TIMEOUT,
                    ACL_ERROR_RT_VECTOR_CORE_EXCEPTION,
                    ACL_ERROR_RT_VECTOR_CORE_TRAP_EXCEPTION,
                    ACL_ERROR_RT_DEVICE_MEM_ERROR,
                    ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR,
                    ACL_ERROR_RT_SUSPECT_DEVICE_MEM_ERROR -> ErrorKind.LOST;
            case ACL_ERROR_API_NOT_SUPPORT,
                    ACL_ERROR_FEATURE_UNSUPPORTED,
                    ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                    ACL_ERROR_RT_NO_DEVICE,
                    ACL_ERROR_RT_NO_PERMISSION,
                    ACL_ERROR_RT_SOC_VERSION,
                    ACL_ERROR_RT_DEV_SETUP_ERROR -> ErrorKind.UNAVAILABLE;
            case ACL_ERROR_RT_CAPTURE_DEPENDENCY,
                    ACL_ERROR_RT_STREAM_UNJOINED,
                    ACL_ERROR_RT_MODEL_CAPTURED,
                    ACL_ERROR_RT_STREAM_CAPTURED,
                    ACL_ERROR_RT_EVENT_CAPTURED,
                    ACL_ERROR_RT_STREAM_NOT_CAPTURED,
                    ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT,
                    ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC,
                    ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT,
                    ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED,
                    ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD,
                    ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED -> ErrorKind.CAPTURE;
            default -> ErrorKind.OTHER;
        };
    }
}
