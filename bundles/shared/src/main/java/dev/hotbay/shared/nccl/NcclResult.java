package dev.hotbay.shared.nccl;

import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.CName;

/** The values of {@code ncclResult_t}. */
@CHeader("nccl.h")
final class NcclResult {
    @CName("ncclSuccess")
    static final int SUCCESS = 0;

    @CName("ncclUnhandledCudaError")
    static final int UNHANDLED_CUDA_ERROR = 1;

    @CName("ncclSystemError")
    static final int SYSTEM_ERROR = 2;

    @CName("ncclInternalError")
    static final int INTERNAL_ERROR = 3;

    @CName("ncclInvalidArgument")
    static final int INVALID_ARGUMENT = 4;

    @CName("ncclInvalidUsage")
    static final int INVALID_USAGE = 5;

    @CName("ncclRemoteError")
    static final int REMOTE_ERROR = 6;

    @CName("ncclInProgress")
    static final int IN_PROGRESS = 7;

    private NcclResult() {}
}
