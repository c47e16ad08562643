package dev.hotbay.collective.internal;

import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.HostTransport.SharedMemory;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.shared.collective.Element;
import dev.hotbay.shared.collective.Kernels;
import dev.hotbay.shared.collective.Reducer;
import dev.hotbay.shared.collective.Signature;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A host transport with its gaps filled: ranks compare their calls, and any reduction is there. */
final class HostCalls {
    private static final int SCRATCH_BYTES = 1 << 20;
    private static final int SUMMARY_BYTES = 2 * Long.BYTES;

    private final HostTransport transport;
    private final int rank;
    private final int size;
    private final boolean compares;
    /** How much of each rank's data is reduced in one round. */
    private final int pieceBytes;

    private final Arena arena = Arena.ofShared();
    private long scratch;
    private @Nullable Reducer reducer;
    private volatile boolean stranded;

    HostCalls(HostTransport transport, int rank, int size, boolean checkAgreement) {
        this.transport = transport;
        this.rank = rank;
        this.size = size;
        this.compares = checkAgreement && !transport.checksAgreement();
        this.pieceBytes = Math.max(64, SCRATCH_BYTES / size & -64);
    }

    boolean canRun(CheckedCall call) {
        return call.operation().reduces() || transport.supports(call);
    }

    void run(CheckedCall call) {
        if (compares) {
            compare(call);
        }
        if (transport.supports(call)) {
            pass(call);
        } else if (call.operation() == Operation.REDUCE_SCATTER) {
            reduceScatter(call);
        } else {
            reduce(call);
        }
    }

    void transfer(List<CheckedCall> transfers) {
        try {
            transport.transfer(transfers);
        } catch (RuntimeException | Error e) {
            stranded = !transport.cancels();
            throw e;
        }
    }

    Optional<SharedMemory> allocate(long bytes, Duration timeout) {
        return transport.allocate(bytes, CheckedCall.ofBytes(Operation.BARRIER, 0, 0, 0, 0, timeout));
    }

    boolean isStranded() {
        return stranded;
    }

    void close() {
        if (!stranded) {
            arena.close();
        }
    }

    private void pass(CheckedCall call) {
        try {
            transport.run(call);
        } catch (RuntimeException | Error e) {
            stranded = !transport.cancels();
            throw e;
        }
    }

    private void compare(CheckedCall call) {
        long signature = Signature.of(call);
        long count = Signature.count(call);
        NativeMemory.ALL.set(ValueLayout.JAVA_LONG, outbox(), signature);
        NativeMemory.ALL.set(ValueLayout.JAVA_LONG, outbox() + Long.BYTES, count);
        swap(Operation.ALL_GATHER, SUMMARY_BYTES, call);
        for (int peer = 0; peer < size; peer++) {
            long summary = inbox() + (long) peer * SUMMARY_BYTES;
            long theirSignature = NativeMemory.ALL.get(ValueLayout.JAVA_LONG, summary);
            long theirCount = NativeMemory.ALL.get(ValueLayout.JAVA_LONG, summary + Long.BYTES);
            if (theirSignature != signature || theirCount != count) {
                throw Signature.disagreement(rank, signature, count, peer, theirSignature, theirCount);
            }
        }
    }

    /** Reduce and all-reduce. The last round is padded, so that every rank has a piece of one size. */
    private void reduce(CheckedCall call) {
        for (long at = 0; at < call.byteSize(); at += (long) pieceBytes * size) {
            long length = Math.min((long) pieceBytes * size, call.byteSize() - at);
            int piece = (int) Math.ceilDiv(length, (long) Long.BYTES * size) * Long.BYTES;
            copy(call.send() + at, outbox(), length);
            reducePieces(call, piece, outbox());
            swap(Operation.ALL_GATHER, piece, call);
            if (call.operation() == Operation.ALL_REDUCE || rank == call.peer()) {
                copy(inbox(), call.receive() + at, length);
            }
        }
    }

    private void reduceScatter(CheckedCall call) {
        for (long at = 0; at < call.byteSize(); at += pieceBytes) {
            int piece = (int) Math.min(pieceBytes, call.byteSize() - at);
            for (int peer = 0; peer < size; peer++) {
                copy(call.send() + peer * call.byteSize() + at, outbox() + (long) peer * piece, piece);
            }
            reducePieces(call, piece, call.receive() + at);
        }
    }

    /** Hands each rank its piece of the outbox, and reduces the pieces that this rank gets. */
    private void reducePieces(CheckedCall call, int piece, long target) {
        swap(Operation.ALL_TO_ALL, piece, call);
        if (reducer == null) {
            reducer = new Reducer(new Kernels(), size);
        }
        for (int peer = 0; peer < size; peer++) {
            reducer.input(peer, inbox() + (long) peer * piece);
        }
        reducer.reduce(Element.of(call.dataType()), call.reduction(), target, piece);
    }

    private void swap(Operation operation, int bytes, CheckedCall purpose) {
        pass(CheckedCall.ofBytes(operation, outbox(), inbox(), bytes, 0, purpose.timeout()));
    }

    private long outbox() {
        if (scratch == 0) {
            scratch = arena.allocate(2L * pieceBytes * size, 64).address();
        }
        return scratch;
    }

    private long inbox() {
        return outbox() + (long) pieceBytes * size;
    }

    private static void copy(long source, long target, long bytes) {
        MemorySegment.copy(NativeMemory.ALL, source, NativeMemory.ALL, target, bytes);
    }
}
