package dev.hotbay.shared.nccl;

import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.CName;
import java.lang.foreign.StructLayout;
import java.util.List;

/** The part of NCCL, and of RCCL, that Hotbay calls. */
@CHeader("nccl.h")
final class Nccl {
    @CName("ncclInt8")
    static final int INT8 = 0;

    @CName("ncclUint8")
    static final int UINT8 = 1;

    @CName("ncclInt32")
    static final int INT32 = 2;

    @CName("ncclUint32")
    static final int UINT32 = 3;

    @CName("ncclInt64")
    static final int INT64 = 4;

    @CName("ncclUint64")
    static final int UINT64 = 5;

    @CName("ncclFloat16")
    static final int FLOAT16 = 6;

    @CName("ncclFloat32")
    static final int FLOAT32 = 7;

    @CName("ncclFloat64")
    static final int FLOAT64 = 8;

    @CName("ncclBfloat16")
    static final int BFLOAT16 = 9;

    @CName("ncclSum")
    static final int SUM = 0;

    @CName("ncclProd")
    static final int PROD = 1;

    @CName("ncclMax")
    static final int MAX = 2;

    @CName("ncclMin")
    static final int MIN = 3;

    @CName("ncclAvg")
    static final int AVG = 4;

    static final int NCCL_UNIQUE_ID_BYTES = 128;
    static final int NCCL_CONFIG_UNDEF_INT = Integer.MIN_VALUE;

    // ncclConfig_t grows with each release, and the library accepts its start. So these are offsets, not a layout.
    @CName("__builtin_offsetof(ncclConfig_t, size)")
    static final int CONFIG_SIZE = 0;

    @CName("__builtin_offsetof(ncclConfig_t, magic)")
    static final int CONFIG_MAGIC = 8;

    @CName("__builtin_offsetof(ncclConfig_t, version)")
    static final int CONFIG_VERSION = 12;

    @CName("__builtin_offsetof(ncclConfig_t, blocking)")
    static final int CONFIG_BLOCKING = 16;

    @CName("__builtin_offsetof(ncclConfig_t, cgaClusterSize)")
    static final int CONFIG_CGA_CLUSTER_SIZE = 20;

    @CName("((ncclConfig_t) NCCL_CONFIG_INITIALIZER).magic")
    static final long MAGIC = 0xcafebeefL;

    static final StructLayout UNIQUE_ID = structLayout(
                    sequenceLayout(NCCL_UNIQUE_ID_BYTES, JAVA_BYTE).withName("internal"))
            .withName("ncclUniqueId");

    static final CFunction GET_VERSION = CFunction.of("ncclGetVersion", JAVA_INT, ADDRESS);
    static final CFunction GET_UNIQUE_ID = CFunction.of("ncclGetUniqueId", JAVA_INT, ADDRESS);
    static final CFunction GET_LAST_ERROR = CFunction.of("ncclGetLastError", ADDRESS, ADDRESS);
    static final CFunction COMM_INIT_RANK_CONFIG =
            CFunction.of("ncclCommInitRankConfig", JAVA_INT, ADDRESS, JAVA_INT, UNIQUE_ID, JAVA_INT, ADDRESS);
    static final CFunction COMM_GET_ASYNC_ERROR = CFunction.of("ncclCommGetAsyncError", JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction COMM_FINALIZE = CFunction.of("ncclCommFinalize", JAVA_INT, ADDRESS);
    static final CFunction COMM_DESTROY = CFunction.of("ncclCommDestroy", JAVA_INT, ADDRESS);
    static final CFunction COMM_ABORT = CFunction.of("ncclCommAbort", JAVA_INT, ADDRESS);
    static final CFunction GROUP_START = CFunction.of("ncclGroupStart", JAVA_INT);
    static final CFunction GROUP_END = CFunction.of("ncclGroupEnd", JAVA_INT);
    static final CFunction ALL_REDUCE =
            CFunction.of("ncclAllReduce", JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction REDUCE = CFunction.of(
            "ncclReduce", JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction BROADCAST =
            CFunction.of("ncclBroadcast", JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction ALL_GATHER =
            CFunction.of("ncclAllGather", JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction REDUCE_SCATTER = CFunction.of(
            "ncclReduceScatter", JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction SEND =
            CFunction.of("ncclSend", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction RECV =
            CFunction.of("ncclRecv", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);

    static final List<CFunction> REQUIRED = List.of(
            GET_VERSION,
            GET_UNIQUE_ID,
            GET_LAST_ERROR,
            COMM_INIT_RANK_CONFIG,
            COMM_GET_ASYNC_ERROR,
            COMM_FINALIZE,
            COMM_DESTROY,
            COMM_ABORT,
            GROUP_START,
            GROUP_END,
            ALL_REDUCE,
            REDUCE,
            BROADCAST,
            ALL_GATHER,
            REDUCE_SCATTER,
            SEND,
            RECV);

    private Nccl() {}
}
