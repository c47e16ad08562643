package dev.hotbay.collective.internal.call;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.shared.collective.CallSignature;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * Compares the layouts of permuted tensors between ranks, since transports see only their bytes. A runner provides
 * {@link #byteSize()} bytes, has them filled, runs the {@link #exchange} on them, and has them verified.
 */
public final class LayoutCheck {
    private static final int DIGEST_BYTES = 2 * Long.BYTES;

    private final List<CheckedCall> calls;
    private final int rank;
    private final boolean pointToPoint;
    /** One digest for each rank of a collective, or for each send and receive. */
    private final int slots;

    /** A check of one collective, or of any number of sends and receives. */
    public LayoutCheck(List<CheckedCall> calls, int rank, int size) {
        this.calls = calls;
        this.rank = rank;
        this.pointToPoint = calls.getFirst().operation().isPointToPoint();
        this.slots = pointToPoint ? calls.size() : size;
    }

    /** Whether any of these calls has a permuted tensor. */
    public static boolean isNeeded(List<CheckedCall> calls) {
        return calls.stream().anyMatch(call -> call.permutedLayout() != null);
    }

    /** The memory that it needs. */
    public long byteSize() {
        return (long) slots * DIGEST_BYTES;
    }

    /** Writes this rank's digests. */
    public void fill(MemorySegment digests) {
        for (int slot = 0; slot < slots; slot++) {
            UUID digest = expected(slot);
            digests.setAtIndex(ValueLayout.JAVA_LONG, 2L * slot, digest.getMostSignificantBits());
            digests.setAtIndex(ValueLayout.JAVA_LONG, 2L * slot + 1, digest.getLeastSignificantBits());
        }
    }

    /**
     * For a collective, the all-gather that must precede it. For sends and receives, those calls themselves, each digest
     * just ahead of its tensor: the other end may group its calls differently.
     */
    public List<CheckedCall> exchange(long digests) {
        if (!pointToPoint) {
            return List.of(digestCall(Operation.ALL_GATHER, digests + (long) rank * DIGEST_BYTES, digests, 0));
        }
        List<CheckedCall> exchange = new ArrayList<>();
        for (int slot = 0; slot < slots; slot++) {
            CheckedCall call = calls.get(slot);
            long digest = digests + (long) slot * DIGEST_BYTES;
            if (call.permutedLayout() != null) {
                boolean sends = call.operation() == Operation.SEND;
                exchange.add(digestCall(call.operation(), sends ? digest : 0, sends ? 0 : digest, call.peer()));
            }
            exchange.add(call);
        }
        return exchange;
    }

    /** Throws if a digest that arrived is not this rank's. */
    public void verify(MemorySegment digests) {
        for (int slot = 0; slot < slots; slot++) {
            UUID found = new UUID(
                    digests.getAtIndex(ValueLayout.JAVA_LONG, 2L * slot),
                    digests.getAtIndex(ValueLayout.JAVA_LONG, 2L * slot + 1));
            if (!found.equals(expected(slot))) {
                CheckedCall call = callOf(slot);
                throw new CollectiveException("The ranks disagree: the " + call.operation() + " of rank " + rank
                        + " has the layout " + call.permutedLayout() + ", but rank "
                        + (pointToPoint ? call.peer() : slot)
                        + " has another shape or order of axes. Permute all alike, or make all contiguous.");
            }
        }
    }

    private CheckedCall callOf(int slot) {
        return calls.get(pointToPoint ? slot : 0);
    }

    private UUID expected(int slot) {
        Layout layout = callOf(slot).permutedLayout();
        return layout == null ? new UUID(0, 0) : Permutations.digest(layout);
    }

    private CheckedCall digestCall(Operation operation, long send, long receive, int peer) {
        CheckedCall call = new CheckedCall();
        call.setKind(
                operation,
                CallSignature.LAYOUT_DIGEST,
                ReduceOp.SUM,
                peer,
                calls.getFirst().timeout());
        call.setMemory(send, receive, DIGEST_BYTES, DIGEST_BYTES);
        return call;
    }
}
