package dev.hotbay.collective.mpi.internal;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.collective.spi.TransportHandle;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.ffm.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;

/**
 * Runs a collective as a series of MPI calls, each on the same piece of every part, since MPI counts in {@code int}.
 *
 * <p>{@code MPI_IN_PLACE} is never used: all ranks would have to agree on it, and Hotbay lets each choose. An input that
 * overlaps its result is copied instead, a piece at a time.
 */
final class MpiCollectives implements AutoCloseable {
    /** No 8-bit type: with AVX, Open MPI 4.1 saturates their sums instead of wrapping them. */
    private static final Map<DataType, MpiObject> TYPES = Map.of(
            DataType.INT32, MpiObject.INT32_T,
            DataType.UINT32, MpiObject.UINT32_T,
            DataType.INT64, MpiObject.INT64_T,
            DataType.UINT64, MpiObject.UINT64_T,
            DataType.FLOAT32, MpiObject.FLOAT,
            DataType.FLOAT64, MpiObject.DOUBLE);

    /** MPICH 4.0 compares unsigned integers as signed, and with a NaN gives the ranks different minima and maxima. */
    private static final Map<ReduceOp, MpiObject> REDUCTIONS =
            Map.of(ReduceOp.SUM, MpiObject.SUM, ReduceOp.PRODUCT, MpiObject.PROD);

    private final Mpi mpi;
    private final MpiRequests requests;
    private final long communicator;
    private final int size;
    private final long pieceBytes;
    private final Workspace inputs;
    private final Workspace results;

    MpiCollectives(Mpi mpi, MpiRequests requests, TransportHandle handle) {
        this.mpi = mpi;
        this.requests = requests;
        this.communicator = handle.<Long>get("communicator");
        this.size = handle.<Integer>get("size");
        this.pieceBytes = handle.<Long>get("pieceBytes");
        this.inputs = new Workspace(handle.get("inputs"));
        this.results = new Workspace(handle.get("results"));
    }

    static boolean reduces(DataType type, ReduceOp reduction) {
        return TYPES.containsKey(type) && REDUCTIONS.containsKey(reduction);
    }

    void run(Call call) {
        Operation operation = call.operation();
        if (operation == Operation.BARRIER) {
            requests.run(call.timeout(), MpiFunction.IBARRIER, communicator);
            return;
        }
        long part = call.byteSize();
        int sent = sendsAllParts(operation) ? size : 1;
        int received = receivesAllParts(operation) ? size : 1;
        long piece = Math.max(Long.BYTES, pieceBytes / Math.max(sent, received) / Long.BYTES * Long.BYTES);
        boolean cut = part > piece;
        boolean overlaps = operation != Operation.BROADCAST
                && call.receive() != 0
                && call.send() < call.receive() + part * received
                && call.receive() < call.send() + part * sent;
        boolean packs = call.send() != 0 && (overlaps || (cut && sent > 1));
        boolean unpacks = call.receive() != 0 && cut && received > 1;

        for (long offset = 0; offset < part; offset += piece) {
            long bytes = Math.min(piece, part - offset);
            long input = packs ? inputs.reserve(bytes * sent) : at(call.send(), offset);
            long result = unpacks ? results.reserve(bytes * received) : at(call.receive(), offset);
            if (packs) {
                copyParts(sent, bytes, call.send() + offset, part, input, bytes);
            }
            runPiece(call, input, result, bytes);
            if (unpacks) {
                copyParts(received, bytes, result, bytes, call.receive() + offset, part);
            }
        }
    }

    @Override
    public void close() {
        inputs.close();
        results.close();
    }

    private void runPiece(Call call, long input, long result, long bytes) {
        if (call.operation().reduces()) {
            reduce(call, input, result, bytes / call.dataType().byteSize(1));
            return;
        }
        Duration timeout = call.timeout();
        long type = mpi.get(MpiObject.BYTE);
        int root = call.peer();
        switch (call.operation()) {
            case BROADCAST -> requests.run(timeout, MpiFunction.IBCAST, result, bytes, type, root, communicator);
            case ALL_GATHER ->
                requests.run(timeout, MpiFunction.IALLGATHER, input, bytes, type, result, bytes, type, communicator);
            case ALL_TO_ALL ->
                requests.run(timeout, MpiFunction.IALLTOALL, input, bytes, type, result, bytes, type, communicator);
            case GATHER ->
                requests.run(timeout, MpiFunction.IGATHER, input, bytes, type, result, bytes, type, root, communicator);
            case SCATTER ->
                requests.run(
                        timeout, MpiFunction.ISCATTER, input, bytes, type, result, bytes, type, root, communicator);
            default -> throw new IllegalArgumentException(call.operation() + " is not a collective.");
        }
    }

    private void reduce(Call call, long input, long result, long count) {
        Duration timeout = call.timeout();
        long type = mpi.get(Objects.requireNonNull(TYPES.get(call.dataType())));
        long op = mpi.get(Objects.requireNonNull(REDUCTIONS.get(call.reduction())));
        switch (call.operation()) {
            case REDUCE ->
                requests.run(timeout, MpiFunction.IREDUCE, input, result, count, type, op, call.peer(), communicator);
            case REDUCE_SCATTER ->
                requests.run(timeout, MpiFunction.IREDUCE_SCATTER_BLOCK, input, result, count, type, op, communicator);
            default -> requests.run(timeout, MpiFunction.IALLREDUCE, input, result, count, type, op, communicator);
        }
    }

    private static boolean sendsAllParts(Operation operation) {
        return operation == Operation.REDUCE_SCATTER
                || operation == Operation.SCATTER
                || operation == Operation.ALL_TO_ALL;
    }

    private static boolean receivesAllParts(Operation operation) {
        return operation == Operation.ALL_GATHER || operation == Operation.GATHER || operation == Operation.ALL_TO_ALL;
    }

    private static long at(long address, long offset) {
        return address == 0 ? 0 : address + offset;
    }

    private static void copyParts(
            int parts, long bytes, long source, long sourceStride, long target, long targetStride) {
        for (int i = 0; i < parts; i++) {
            MemorySegment.copy(
                    NativeMemory.ALL, source + i * sourceStride, NativeMemory.ALL, target + i * targetStride, bytes);
        }
    }
}
