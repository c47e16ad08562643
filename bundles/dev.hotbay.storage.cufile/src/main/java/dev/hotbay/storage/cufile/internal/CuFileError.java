package dev.hotbay.storage.cufile.internal;

import dev.hotbay.ffm.CHeader;

/** The errors of {@code CUfileOpError}, which the library has no function to name. */
@CHeader("cufile.h")
final class CuFileError {
    static final int CU_FILE_DRIVER_NOT_INITIALIZED = 5001;
    static final int CU_FILE_DRIVER_INVALID_PROPS = 5002;
    static final int CU_FILE_DRIVER_UNSUPPORTED_LIMIT = 5003;
    static final int CU_FILE_DRIVER_VERSION_MISMATCH = 5004;
    static final int CU_FILE_DRIVER_VERSION_READ_ERROR = 5005;
    static final int CU_FILE_DRIVER_CLOSING = 5006;
    static final int CU_FILE_PLATFORM_NOT_SUPPORTED = 5007;
    static final int CU_FILE_IO_NOT_SUPPORTED = 5008;
    static final int CU_FILE_DEVICE_NOT_SUPPORTED = 5009;
    static final int CU_FILE_NVFS_DRIVER_ERROR = 5010;
    static final int CU_FILE_CUDA_DRIVER_ERROR = 5011;
    static final int CU_FILE_CUDA_POINTER_INVALID = 5012;
    static final int CU_FILE_CUDA_MEMORY_TYPE_INVALID = 5013;
    static final int CU_FILE_CUDA_POINTER_RANGE_ERROR = 5014;
    static final int CU_FILE_CUDA_CONTEXT_MISMATCH = 5015;
    static final int CU_FILE_INVALID_MAPPING_SIZE = 5016;
    static final int CU_FILE_INVALID_MAPPING_RANGE = 5017;
    static final int CU_FILE_INVALID_FILE_TYPE = 5018;
    static final int CU_FILE_INVALID_FILE_OPEN_FLAG = 5019;
    static final int CU_FILE_DIO_NOT_SET = 5020;
    static final int CU_FILE_INVALID_VALUE = 5022;
    static final int CU_FILE_MEMORY_ALREADY_REGISTERED = 5023;
    static final int CU_FILE_MEMORY_NOT_REGISTERED = 5024;
    static final int CU_FILE_PERMISSION_DENIED = 5025;
    static final int CU_FILE_DRIVER_ALREADY_OPEN = 5026;
    static final int CU_FILE_HANDLE_NOT_REGISTERED = 5027;
    static final int CU_FILE_HANDLE_ALREADY_REGISTERED = 5028;
    static final int CU_FILE_DEVICE_NOT_FOUND = 5029;
    static final int CU_FILE_INTERNAL_ERROR = 5030;
    static final int CU_FILE_GETNEWFD_FAILED = 5031;
    static final int CU_FILE_NVFS_SETUP_ERROR = 5033;
    static final int CU_FILE_IO_DISABLED = 5034;
    static final int CU_FILE_BATCH_SUBMIT_FAILED = 5035;
    static final int CU_FILE_GPU_MEMORY_PINNING_FAILED = 5036;
    static final int CU_FILE_BATCH_FULL = 5037;
    static final int CU_FILE_ASYNC_NOT_SUPPORTED = 5038;
    static final int CU_FILE_INTERNAL_BATCH_SETUP_ERROR = 5039;
    static final int CU_FILE_INTERNAL_BATCH_SUBMIT_ERROR = 5040;
    static final int CU_FILE_INTERNAL_BATCH_GETSTATUS_ERROR = 5041;
    static final int CU_FILE_INTERNAL_BATCH_CANCEL_ERROR = 5042;
    static final int CU_FILE_NOMEM_ERROR = 5043;
    static final int CU_FILE_IO_ERROR = 5044;
    static final int CU_FILE_INTERNAL_BUF_REGISTER_ERROR = 5045;
    static final int CU_FILE_HASH_OPR_ERROR = 5046;
    static final int CU_FILE_INVALID_CONTEXT_ERROR = 5047;
    static final int CU_FILE_NVFS_INTERNAL_DRIVER_ERROR = 5048;
    static final int CU_FILE_BATCH_NOCOMPAT_ERROR = 5049;

    private CuFileError() {}
}
