package dev.hotbay.collective.hccl.internal;

import dev.hotbay.ffm.CHeader;

/** The values of {@code HcclResult}. */
@CHeader("hccl/hccl_types.h")
final class HcclResult {
    static final int HCCL_SUCCESS = 0;
    static final int HCCL_E_PARA = 1;
    static final int HCCL_E_PTR = 2;
    static final int HCCL_E_MEMORY = 3;
    static final int HCCL_E_INTERNAL = 4;
    static final int HCCL_E_NOT_SUPPORT = 5;
    static final int HCCL_E_NOT_FOUND = 6;
    static final int HCCL_E_UNAVAIL = 7;
    static final int HCCL_E_SYSCALL = 8;
    static final int HCCL_E_TIMEOUT = 9;
    static final int HCCL_E_OPEN_FILE_FAILURE = 10;
    static final int HCCL_E_TCP_CONNECT = 11;
    static final int HCCL_E_ROCE_CONNECT = 12;
    static final int HCCL_E_TCP_TRANSFER = 13;
    static final int HCCL_E_ROCE_TRANSFER = 14;
    static final int HCCL_E_RUNTIME = 15;
    static final int HCCL_E_DRV = 16;
    static final int HCCL_E_PROFILING = 17;
    static final int HCCL_E_CCE = 18;
    static final int HCCL_E_NETWORK = 19;
    static final int HCCL_E_AGAIN = 20;
    static final int HCCL_E_REMOTE = 21;
    static final int HCCL_E_SUSPENDING = 22;
    static final int HCCL_E_OPRETRY_FAIL = 23;
    static final int HCCL_E_OOM = 24;

    private HcclResult() {}
}
