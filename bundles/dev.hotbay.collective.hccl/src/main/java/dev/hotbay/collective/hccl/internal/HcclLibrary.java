package dev.hotbay.collective.hccl.internal;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.library.CodeNames;
import java.lang.foreign.MemorySegment;

/** The calls of a loaded HCCL. Each throws if it fails. */
record HcclLibrary(NativeLibrary library) {
    /** One task that fails or times out puts the NPU's whole context in an error state, which no later call clears. */
    static final String RECOVERY =
            "A failed task stops the NPU's whole context, so restart this process, then form a new communicator.";

    int call(CFunction function, long... arguments) {
        return check(function, (int) library.function(function).call(arguments));
    }

    byte[] rootInfo() {
        try (Scratch info = Scratch.take(Hccl.ROOT_INFO.byteSize())) {
            call(Hccl.GET_ROOT_INFO, info.address());
            return info.segment().asSlice(0, Hccl.ROOT_INFO.byteSize()).toArray(JAVA_BYTE);
        }
    }

    /** Joins the ranks on the current device. It blocks until all have come, or HCCL_CONNECT_TIMEOUT has passed. */
    long join(int size, byte[] rootInfo, int rank) {
        try (Scratch info = Scratch.take(Hccl.ROOT_INFO.byteSize());
                Scratch communicator = Scratch.take(Long.BYTES)) {
            info.segment().copyFrom(MemorySegment.ofArray(rootInfo));
            call(Hccl.COMM_INIT_ROOT_INFO, size, info.address(), rank, communicator.address());
            return communicator.getLong(0);
        }
    }

    int checkQueuedWork(long communicator) {
        try (Scratch error = Scratch.take(Integer.BYTES)) {
            call(Hccl.GET_COMM_ASYNC_ERROR, communicator, error.address());
            return check("Queued work", error.getInt(0));
        }
    }

    private static int check(Object what, int code) {
        if (code != HcclResult.HCCL_SUCCESS) {
            throw new CollectiveException(
                    what + " failed in HCCL with code " + code + " (" + CodeNames.of(HcclResult.class, code) + "). "
                            + remedy(code),
                    code);
        }
        return code;
    }

    private static String remedy(int code) {
        return switch (code) {
            case HcclResult.HCCL_E_MEMORY, HcclResult.HCCL_E_OOM -> "Free device memory, or lower HCCL_BUFFSIZE.";
            case HcclResult.HCCL_E_NOT_SUPPORT -> "This NPU lacks the operation for that type; use another type.";
            case HcclResult.HCCL_E_TIMEOUT, HcclResult.HCCL_E_REMOTE ->
                "Another rank has left or cannot be reached. " + RECOVERY;
            case HcclResult.HCCL_E_TCP_CONNECT, HcclResult.HCCL_E_ROCE_CONNECT, HcclResult.HCCL_E_NETWORK ->
                "Check the network (HCCL_SOCKET_IFNAME, hccn_tool).";
            default -> "See the log under ~/ascend/log for the cause.";
        };
    }
}
