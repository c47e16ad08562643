package dev.hotbay.collective.internal.call;

import dev.hotbay.collective.Operations;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.device.Tensor;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns each operation into one form, with the tensors that this rank reads and writes. */
public abstract class AbstractOperations implements Operations {
    private static final ReduceOp NONE = ReduceOp.SUM;

    protected final CallValidator validator;

    protected AbstractOperations(CallValidator validator) {
        this.validator = validator;
    }

    /** Takes one call. A tensor is null exactly where this rank has no use for it. */
    protected abstract void dispatch(
            Operation operation, @Nullable Tensor send, @Nullable Tensor receive, ReduceOp reduction, int peer);

    @Override
    public final void allReduce(Tensor send, Tensor receive, ReduceOp op) {
        dispatch(Operation.ALL_REDUCE, given(send), given(receive), Objects.requireNonNull(op, "op"), 0);
    }

    @Override
    public final void reduce(Tensor send, @Nullable Tensor receive, ReduceOp op, int root) {
        dispatch(Operation.REDUCE, given(send), onRoot(receive, root), Objects.requireNonNull(op, "op"), root);
    }

    @Override
    public final void broadcast(Tensor tensor, int root) {
        dispatch(
                Operation.BROADCAST, onRoot(tensor, root), root == validator.rank() ? null : given(tensor), NONE, root);
    }

    @Override
    public final void allGather(Tensor send, Tensor receive) {
        dispatch(Operation.ALL_GATHER, given(send), given(receive), NONE, 0);
    }

    @Override
    public final void reduceScatter(Tensor send, Tensor receive, ReduceOp op) {
        dispatch(Operation.REDUCE_SCATTER, given(send), given(receive), Objects.requireNonNull(op, "op"), 0);
    }

    @Override
    public final void gather(Tensor send, @Nullable Tensor receive, int root) {
        dispatch(Operation.GATHER, given(send), onRoot(receive, root), NONE, root);
    }

    @Override
    public final void scatter(@Nullable Tensor send, Tensor receive, int root) {
        dispatch(Operation.SCATTER, onRoot(send, root), given(receive), NONE, root);
    }

    @Override
    public final void allToAll(Tensor send, Tensor receive) {
        dispatch(Operation.ALL_TO_ALL, given(send), given(receive), NONE, 0);
    }

    @Override
    public final void send(Tensor tensor, int peer) {
        dispatch(Operation.SEND, given(tensor), null, NONE, peer);
    }

    @Override
    public final void receive(Tensor tensor, int peer) {
        dispatch(Operation.RECEIVE, null, given(tensor), NONE, peer);
    }

    @Override
    public final void barrier() {
        dispatch(Operation.BARRIER, null, null, NONE, 0);
    }

    private @Nullable Tensor onRoot(@Nullable Tensor tensor, int root) {
        return root == validator.rank() ? given(tensor) : null;
    }

    private static Tensor given(@Nullable Tensor tensor) {
        if (tensor == null) {
            throw new IllegalArgumentException("A tensor is null, but this rank's part in the call needs it.");
        }
        return tensor;
    }
}
