package dev.hotbay.shared.collective;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.dlpack.DataType;

/**
 * What ranks must agree on, as two numbers: a signature (operation, reduction, type and root) and a count. With up to
 * 4,096 ranks a signature fits in 32 bits.
 */
@SuppressWarnings("EnumOrdinal") // Ordinals travel only between ranks of one release.
public final class CallSignature {
    /** The signature of allocating a shared buffer, whose count is in bytes. */
    public static final long ALLOCATION = 15;

    /** The type in which ranks exchange the digest of a permuted tensor's layout: an opaque handle of one byte. */
    public static final DataType LAYOUT_DIGEST = new DataType(DataType.HANDLE64.code(), Byte.SIZE, 1);

    private static final int REDUCTION = 4;
    private static final int CODE = 7;
    private static final int BITS = 12;
    private static final int PEER = 20;

    private CallSignature() {}

    /** The signature of a call. */
    public static long of(Call call) {
        DataType type = call.dataType();
        return call.operation().ordinal()
                | (long) (call.operation().reduces() ? call.reduction().ordinal() : 0) << REDUCTION
                | (long) type.code() << CODE
                | (long) type.bits() << BITS
                | (long) call.peer() << PEER;
    }

    /** The count of a call. */
    public static long count(Call call) {
        return call.count() * call.dataType().lanes();
    }

    /** Whether two signatures have one data type. */
    public static boolean sameType(long one, long other) {
        return field(one, CODE, PEER) == field(other, CODE, PEER);
    }

    /** The error for two ranks that made different calls. */
    public static CollectiveException disagreement(
            int rank, long signature, long count, int otherRank, long otherSignature, long otherCount) {
        return new CollectiveException("The ranks disagree: rank " + rank + " called " + describe(signature, count)
                + ", but rank " + otherRank + " called " + describe(otherSignature, otherCount)
                + ". All ranks must make matching calls in the same order.");
    }

    /** A call in words, such as "reduce (sum) of 4 float32 with root 0". */
    public static String describe(long signature, long count) {
        if (signature == ALLOCATION) {
            return "allocate of " + count + " bytes";
        }
        Operation operation = Operation.values()[field(signature, 0, REDUCTION)];
        ReduceOp reduction = ReduceOp.values()[field(signature, REDUCTION, CODE)];
        DataType type = new DataType(field(signature, CODE, BITS), field(signature, BITS, PEER), 1);
        if (type.equals(LAYOUT_DIGEST)) {
            return operation.isPointToPoint()
                    ? operation + " of a permuted tensor"
                    : "a collective on a permuted tensor";
        }
        String call = operation + (operation.reduces() ? " (" + reduction + ")" : "") + " of " + count + " " + type;
        long peer = signature >>> PEER;
        return switch (operation) {
            case BARRIER -> operation.toString();
            case ALL_REDUCE -> call;
            case REDUCE, BROADCAST -> call + " with root " + peer;
            case GATHER, SCATTER -> call + " for each rank, with root " + peer;
            case ALL_GATHER, REDUCE_SCATTER, ALL_TO_ALL -> call + " for each rank";
            case SEND -> call + " to rank " + peer;
            case RECEIVE -> call + " from rank " + peer;
        };
    }

    /** A call in words. */
    public static String describe(Call call) {
        return describe(of(call), count(call));
    }

    private static int field(long signature, int from, int to) {
        return (int) (signature >>> from) & ((1 << (to - from)) - 1);
    }
}
