package dev.hotbay.collective.hccl.internal;

import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import java.lang.foreign.StructLayout;
import java.util.List;

/** The part of HCCL that Hotbay calls. */
@CHeader("hccl/hccl.h")
final class Hccl {
    static final int HCCL_DATA_TYPE_INT8 = 0;
    static final int HCCL_DATA_TYPE_INT16 = 1;
    static final int HCCL_DATA_TYPE_INT32 = 2;
    static final int HCCL_DATA_TYPE_FP16 = 3;
    static final int HCCL_DATA_TYPE_FP32 = 4;
    static final int HCCL_DATA_TYPE_INT64 = 5;
    static final int HCCL_DATA_TYPE_UINT8 = 7;
    static final int HCCL_DATA_TYPE_BFP16 = 11;

    static final int HCCL_REDUCE_SUM = 0;
    static final int HCCL_REDUCE_PROD = 1;
    static final int HCCL_REDUCE_MAX = 2;
    static final int HCCL_REDUCE_MIN = 3;

    static final int HCCL_SEND = 0;
    static final int HCCL_RECV = 1;

    static final int HCCL_ROOT_INFO_BYTES = 4108;

    static final StructLayout ROOT_INFO = structLayout(
                    sequenceLayout(HCCL_ROOT_INFO_BYTES, JAVA_BYTE).withName("internal"))
            .withName("HcclRootInfo");
    static final StructLayout SEND_RECV_ITEM = structLayout(
                    JAVA_INT.withName("sendRecvType"),
                    paddingLayout(4),
                    ADDRESS.withName("buf"),
                    JAVA_LONG.withName("count"),
                    JAVA_INT.withName("dataType"),
                    JAVA_INT.withName("remoteRank"))
            .withName("HcclSendRecvItem");

    static final CFunction GET_ROOT_INFO = CFunction.of("HcclGetRootInfo", JAVA_INT, ADDRESS);
    static final CFunction COMM_INIT_ROOT_INFO =
            CFunction.of("HcclCommInitRootInfo", JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT, ADDRESS);
    static final CFunction COMM_DESTROY = CFunction.of("HcclCommDestroy", JAVA_INT, ADDRESS);
    static final CFunction GET_COMM_ASYNC_ERROR = CFunction.of("HcclGetCommAsyncError", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction ALL_REDUCE =
            CFunction.of("HcclAllReduce", JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction REDUCE = CFunction.of(
            "HcclReduce", JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction BROADCAST =
            CFunction.of("HcclBroadcast", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction ALL_GATHER =
            CFunction.of("HcclAllGather", JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction REDUCE_SCATTER = CFunction.of(
            "HcclReduceScatter", JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction SCATTER =
            CFunction.of("HcclScatter", JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction ALL_TO_ALL = CFunction.of(
            "HcclAlltoAll", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS, ADDRESS);

    static final CFunction BATCH_SEND_RECV =
            CFunction.of("HcclBatchSendRecv", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, ADDRESS);

    static final List<CFunction> REQUIRED = List.of(
            GET_ROOT_INFO,
            COMM_INIT_ROOT_INFO,
            COMM_DESTROY,
            GET_COMM_ASYNC_ERROR,
            ALL_REDUCE,
            REDUCE,
            BROADCAST,
            ALL_GATHER,
            REDUCE_SCATTER,
            SCATTER,
            ALL_TO_ALL,
            BATCH_SEND_RECV);

    private Hccl() {}
}
