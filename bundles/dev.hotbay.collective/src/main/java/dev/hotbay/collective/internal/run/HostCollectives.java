package dev.hotbay.collective.internal.run;

import dev.hotbay.collective.internal.call.CheckedCall;
import dev.hotbay.collective.internal.call.LayoutCheck;
import dev.hotbay.collective.internal.provider.TransportLink;
import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.HostTransport.SharedMemory;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.shared.collective.CallSignature;
import dev.hotbay.shared.collective.ElementType;
import dev.hotbay.shared.collective.ReduceKernels;
import dev.hotbay.shared.collective.Reducer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A host transport with its gaps filled: ranks compare their calls, and any reduction is there. */
public final class HostCollectives {
    private static final int SCRATCH_BYTES = 1 << 20;
    private static final int SUMMARY_BYTES = 2 * Long.BYTES;

    private final TransportLink link;
    private final int rank;
    private final int size;
    private final boolean compares;
    /** How much of each rank's data is reduced in one round. */
    private final int pieceBytes;

    private final Arena arena = Arena.ofShared();
    private long scratch;
    private @Nullable Reducer reducer;
    private volatile boolean abandonedCall;

    /** @param checkAgreement whether to compare the ranks' calls, where the transport does not */
    public HostCollectives(TransportLink link, int rank, int size, boolean checkAgreement) {
        this.link = link;
        this.rank = rank;
        this.size = size;
        this.compares = checkAgreement && !link.host().checksAgreement();
        this.pieceBytes = Math.max(64, SCRATCH_BYTES / size & -64);
    }

    boolean canRun(CheckedCall call) {
        return call.operation().reduces() || link.host().supports(call);
    }

    /** Runs one collective. On a row-major tensor and a transport that has the call, it allocates nothing. */
    public void run(CheckedCall call) {
        if (call.permutedLayout() != null) {
            checkLayouts(List.of(call), exchange -> run(exchange.getFirst()));
        }
        if (compares) {
            compare(call);
        }
        CheckedCall form = call.formFor(link.host());
        if (form != null) {
            runOnTransport(form);
        } else if (call.operation() == Operation.REDUCE_SCATTER) {
            reduceScatter(call);
        } else {
            reduce(call);
        }
    }

    void transfer(List<CheckedCall> transfers) {
        if (LayoutCheck.isNeeded(transfers)) {
            checkLayouts(transfers, this::transferOnTransport);
        } else {
            transferOnTransport(transfers);
        }
    }

    Optional<SharedMemory> allocate(long bytes, Duration timeout) {
        return link.host().allocate(bytes, CheckedCall.ofBytes(Operation.BARRIER, 0, 0, 0, 0, timeout));
    }

    /** Whether a call failed on a transport that cannot cancel, and so may still touch its memory. */
    public boolean hasAbandonedCall() {
        return abandonedCall;
    }

    /** Frees the scratch memory. */
    public void close() {
        if (!abandonedCall) {
            if (scratch != 0) {
                // It may hold an isolated scope's bytes.
                NativeMemory.ALL.asSlice(scratch, 2L * pieceBytes * size).fill((byte) 0);
            }
            arena.close();
        }
    }

    @SuppressWarnings("MustBeClosedChecker") // The arena stays open if the transport may still write there.
    private void checkLayouts(List<CheckedCall> calls, Consumer<List<CheckedCall>> exchange) {
        LayoutCheck check = new LayoutCheck(calls, rank, size);
        Arena digestArena = Arena.ofConfined();
        try {
            MemorySegment digests = digestArena.allocate(check.byteSize(), Long.BYTES);
            check.fill(digests);
            exchange.accept(check.exchange(digests.address()));
            check.verify(digests);
        } finally {
            if (!abandonedCall) {
                digestArena.close();
            }
        }
    }

    private void transferOnTransport(List<CheckedCall> transfers) {
        HostTransport transport = link.host();
        try {
            transport.transfer(transfers);
        } catch (RuntimeException | Error e) {
            abandonedCall = !transport.cancels();
            throw e;
        }
    }

    private void runOnTransport(CheckedCall call) {
        HostTransport transport = link.host();
        try {
            transport.run(call);
        } catch (RuntimeException | Error e) {
            abandonedCall = !transport.cancels();
            throw e;
        }
    }

    private void compare(CheckedCall call) {
        long signature = CallSignature.of(call);
        long count = CallSignature.count(call);
        NativeMemory.ALL.set(ValueLayout.JAVA_LONG, sendBuffer(), signature);
        NativeMemory.ALL.set(ValueLayout.JAVA_LONG, sendBuffer() + Long.BYTES, count);
        exchange(Operation.ALL_GATHER, SUMMARY_BYTES, call);
        for (int peer = 0; peer < size; peer++) {
            long summary = receiveBuffer() + (long) peer * SUMMARY_BYTES;
            long theirSignature = NativeMemory.ALL.get(ValueLayout.JAVA_LONG, summary);
            long theirCount = NativeMemory.ALL.get(ValueLayout.JAVA_LONG, summary + Long.BYTES);
            if (theirSignature != signature || theirCount != count) {
                throw CallSignature.disagreement(rank, signature, count, peer, theirSignature, theirCount);
            }
        }
    }

    /** Reduce and all-reduce. The last round is padded, so that every rank has a piece of one size. */
    private void reduce(CheckedCall call) {
        for (long at = 0; at < call.byteSize(); at += (long) pieceBytes * size) {
            long length = Math.min((long) pieceBytes * size, call.byteSize() - at);
            int piece = (int) Math.ceilDiv(length, (long) Long.BYTES * size) * Long.BYTES;
            copy(call.send() + at, sendBuffer(), length);
            reducePieces(call, piece, sendBuffer());
            exchange(Operation.ALL_GATHER, piece, call);
            if (call.operation() == Operation.ALL_REDUCE || rank == call.peer()) {
                copy(receiveBuffer(), call.receive() + at, length);
            }
        }
    }

    private void reduceScatter(CheckedCall call) {
        for (long at = 0; at < call.byteSize(); at += pieceBytes) {
            int piece = (int) Math.min(pieceBytes, call.byteSize() - at);
            for (int peer = 0; peer < size; peer++) {
                copy(call.send() + peer * call.byteSize() + at, sendBuffer() + (long) peer * piece, piece);
            }
            reducePieces(call, piece, call.receive() + at);
        }
    }

    /** Hands each rank its piece of the send buffer, and reduces the pieces that this rank gets. */
    private void reducePieces(CheckedCall call, int piece, long target) {
        exchange(Operation.ALL_TO_ALL, piece, call);
        if (reducer == null) {
            reducer = new Reducer(new ReduceKernels(), size);
        }
        for (int peer = 0; peer < size; peer++) {
            reducer.input(peer, receiveBuffer() + (long) peer * piece);
        }
        reducer.reduce(ElementType.of(call.dataType(), call.reduction()), call.reduction(), target, piece);
    }

    private void exchange(Operation operation, int bytes, CheckedCall purpose) {
        runOnTransport(CheckedCall.ofBytes(operation, sendBuffer(), receiveBuffer(), bytes, 0, purpose.timeout()));
    }

    private long sendBuffer() {
        if (scratch == 0) {
            scratch = arena.allocate(2L * pieceBytes * size, 64).address();
        }
        return scratch;
    }

    private long receiveBuffer() {
        return sendBuffer() + (long) pieceBytes * size;
    }

    private static void copy(long source, long target, long bytes) {
        MemorySegment.copy(NativeMemory.ALL, source, NativeMemory.ALL, target, bytes);
    }
}
