package dev.hotbay.shared.nccl;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.library.CodeNames;
import java.lang.foreign.MemorySegment;

/**
 * The calls of a loaded NCCL or RCCL.
 *
 * @param vendor "NCCL" or "RCCL"
 */
record NcclLibrary(String vendor, NativeLibrary library) {
    /** The first release with {@code ncclConfig_t}. Later ones fill in the members that it lacked. */
    private static final int CONFIG_RELEASE = 2_14_00;

    private static final int CONFIG_BYTES = Nccl.CONFIG_CGA_CLUSTER_SIZE + Integer.BYTES;

    int call(CFunction function, long... arguments) {
        return (int) library.function(function).call(arguments);
    }

    /** Throws for a code other than success and "in progress". */
    int check(Object what, int code) {
        if (code != NcclResult.SUCCESS && code != NcclResult.IN_PROGRESS) {
            throw failure(what, code);
        }
        return code;
    }

    String version() {
        try (Scratch out = Scratch.take(Integer.BYTES)) {
            if (call(Nccl.GET_VERSION, out.address()) != NcclResult.SUCCESS) {
                return "of an unknown version";
            }
            int code = out.getInt(0);
            return code / 10_000 + "." + code / 100 % 100 + "." + code % 100;
        }
    }

    byte[] uniqueId() {
        try (Scratch id = Scratch.take(Nccl.NCCL_UNIQUE_ID_BYTES)) {
            check(Nccl.GET_UNIQUE_ID, call(Nccl.GET_UNIQUE_ID, id.address()));
            return id.segment().asSlice(0, Nccl.NCCL_UNIQUE_ID_BYTES).toArray(JAVA_BYTE);
        }
    }

    /** Starts to join the ranks on the current device. No call on the communicator blocks, so all can time out. */
    long startJoining(int size, byte[] id, int rank) {
        try (Scratch communicator = Scratch.take(Long.BYTES);
                Scratch config = Scratch.take(CONFIG_BYTES)) {
            config.setLong(Nccl.CONFIG_SIZE, CONFIG_BYTES);
            config.setInt(Nccl.CONFIG_MAGIC, (int) Nccl.MAGIC);
            config.setInt(Nccl.CONFIG_VERSION, CONFIG_RELEASE);
            config.setInt(Nccl.CONFIG_BLOCKING, 0);
            config.setInt(Nccl.CONFIG_CGA_CLUSTER_SIZE, Nccl.NCCL_CONFIG_UNDEF_INT);
            int code = initRank(communicator.segment(), size, MemorySegment.ofArray(id), rank, config.segment());
            try {
                check(Nccl.COMM_INIT_RANK_CONFIG, code);
            } catch (CollectiveException failure) {
                if (communicator.getLong(0) != 0) {
                    call(Nccl.COMM_ABORT, communicator.getLong(0));
                }
                throw failure;
            }
            return communicator.getLong(0);
        }
    }

    /** The result of the communicator's last call, or of its work since. */
    int state(long communicator) {
        try (Scratch out = Scratch.take(Integer.BYTES)) {
            check(Nccl.COMM_GET_ASYNC_ERROR, call(Nccl.COMM_GET_ASYNC_ERROR, communicator, out.address()));
            return out.getInt(0);
        }
    }

    private CollectiveException failure(Object what, int code) {
        String detail = NativeMemory.string(
                        library.function(Nccl.GET_LAST_ERROR).call(0))
                .strip();
        return new CollectiveException(
                what + " failed in " + vendor + " with code " + code + " (" + CodeNames.of(NcclResult.class, code) + ")"
                        + (detail.isEmpty() ? "" : ": " + detail) + ". " + remedy(code),
                code);
    }

    private int initRank(MemorySegment communicator, int size, MemorySegment id, int rank, MemorySegment config) {
        try {
            return (int) library.function(Nccl.COMM_INIT_RANK_CONFIG)
                    .handle()
                    .invokeExact(communicator, size, id, rank, config);
        } catch (Throwable e) {
            throw new LinkageError("Cannot call " + Nccl.COMM_INIT_RANK_CONFIG, e);
        }
    }

    private static String remedy(int code) {
        return switch (code) {
            case NcclResult.UNHANDLED_CUDA_ERROR -> "Check the device and its driver; NCCL_DEBUG=WARN shows the call.";
            case NcclResult.SYSTEM_ERROR -> "Check the network (NCCL_SOCKET_IFNAME) and the size of /dev/shm.";
            case NcclResult.INVALID_USAGE -> "Give each rank a GPU of its own; NCCL_DEBUG=WARN shows the cause.";
            case NcclResult.REMOTE_ERROR -> "Another rank has left or cannot be reached; form a new communicator.";
            default -> "Run with NCCL_DEBUG=WARN for the cause.";
        };
    }
}
