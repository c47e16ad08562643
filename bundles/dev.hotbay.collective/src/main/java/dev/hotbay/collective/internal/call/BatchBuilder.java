package dev.hotbay.collective.internal.call;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.device.Tensor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Checks and collects the calls of a group. */
public final class BatchBuilder extends AbstractOperations {
    private final Duration timeout;
    private final List<TensorCall> requests = new ArrayList<>();
    private boolean ended;

    private BatchBuilder(CallValidator validator, Duration timeout) {
        super(validator);
        this.timeout = timeout;
    }

    /** Runs the application's callback, and returns the calls that it made. */
    public static Batch collect(CallValidator validator, Duration timeout, Consumer<? super BatchBuilder> calls) {
        BatchBuilder group = new BatchBuilder(validator, timeout);
        try {
            calls.accept(group);
        } finally {
            group.ended = true;
        }
        return group.arrange();
    }

    /** A batch of one call. */
    public static Batch single(
            CallValidator validator,
            Duration timeout,
            Operation operation,
            @Nullable Tensor send,
            @Nullable Tensor receive,
            ReduceOp reduction,
            int peer) {
        return collect(validator, timeout, group -> group.dispatch(operation, send, receive, reduction, peer));
    }

    @Override
    protected void dispatch(
            Operation operation, @Nullable Tensor send, @Nullable Tensor receive, ReduceOp reduction, int peer) {
        if (ended) {
            throw new IllegalStateException("The group has ended. Make its calls before the callback returns.");
        }
        CheckedCall call = new CheckedCall();
        validator.check(operation, send, receive, reduction, peer, timeout, call);
        requests.add(new TensorCall(call, send, receive));
    }

    private Batch arrange() {
        Batch batch = new Batch(
                new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        List<Tensor> sentToSelf = new ArrayList<>();
        List<Tensor> receivedFromSelf = new ArrayList<>();
        for (TensorCall request : requests) {
            Tensor send = request.send();
            Tensor receive = request.receive();
            addIfGiven(batch.inputs(), send);
            addIfGiven(batch.outputs(), receive);
            if (!request.call().operation().isPointToPoint()) {
                batch.collectives().add(request);
            } else if (request.call().peer() != validator.rank()) {
                batch.transfers().add(request);
            } else {
                addIfGiven(sentToSelf, send);
                addIfGiven(receivedFromSelf, receive);
            }
        }
        if (sentToSelf.size() != receivedFromSelf.size()) {
            throw new IllegalArgumentException("Rank " + validator.rank() + " sends to itself " + sentToSelf.size()
                    + " times and receives from itself " + receivedFromSelf.size()
                    + " times. Match them in one group.");
        }
        for (int i = 0; i < sentToSelf.size(); i++) {
            addCopy(batch, sentToSelf.get(i), receivedFromSelf.get(i));
        }
        return batch;
    }

    private static void addCopy(Batch batch, Tensor source, Tensor target) {
        if (!source.dataType().equals(target.dataType())
                || source.layout().elementCount() != target.layout().elementCount()
                || !Permutations.areAlike(source.layout(), target.layout())) {
            throw new IllegalArgumentException(
                    "A rank sends itself " + source.layout() + ", but receives " + target.layout() + ".");
        }
        long distance = Math.abs(source.address() - target.address());
        if (distance >= source.byteSize()) {
            batch.copies().add(new Batch.Copy(source, target));
        } else if (distance != 0) {
            throw new IllegalArgumentException("What a rank sends to itself overlaps where it receives it.");
        }
    }

    private static void addIfGiven(List<Tensor> tensors, @Nullable Tensor tensor) {
        if (tensor != null) {
            tensors.add(tensor);
        }
    }
}
