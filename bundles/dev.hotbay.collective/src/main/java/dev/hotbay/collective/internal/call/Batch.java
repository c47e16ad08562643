package dev.hotbay.collective.internal.call;

import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Checked calls that run as one, in this order: copies within the rank, sends and receives all at once, collectives.
 *
 * @param inputs what any of them reads
 * @param outputs what any of them overwrites; a tensor that is used in place is in both lists
 */
public record Batch(
        List<Copy> copies,
        List<TensorCall> transfers,
        List<TensorCall> collectives,
        List<Tensor> inputs,
        List<Tensor> outputs) {
    /** A send to this rank itself, with its receive. */
    public record Copy(Tensor source, Tensor target) {}

    /** The calls that involve other ranks. */
    public List<CheckedCall> calls() {
        return Stream.concat(transfers.stream(), collectives.stream())
                .map(TensorCall::call)
                .toList();
    }

    /** Holds all the tensors or none, once their blocks' earlier owners are done with them. */
    public Lease lease() {
        return leaseEach(Tensor::lease);
    }

    /** Holds all the tensors or none, for queued work. It never waits. */
    public Lease leaseInStreamOrder() {
        return leaseEach(Tensor::leaseInStreamOrder);
    }

    /** What queued work names: each tensor by its use, so that a failure spreads to just what depends on it. */
    public List<Leasable> holds(Leasable... others) {
        List<Leasable> holds = new ArrayList<>(List.of(others));
        inputs.forEach(tensor -> holds.add(tensor.forReading()));
        outputs.forEach(tensor -> holds.add(tensor.forWriting()));
        return holds;
    }

    private Lease leaseEach(Function<Tensor, Lease> take) {
        List<Lease> leases = new ArrayList<>(inputs.size() + outputs.size());
        Lease all = Lease.of(() -> leases.forEach(Lease::close));
        try {
            inputs.forEach(tensor -> leases.add(take.apply(tensor)));
            outputs.forEach(tensor -> leases.add(take.apply(tensor)));
        } catch (RuntimeException | Error e) {
            all.close();
            throw e;
        }
        return all;
    }
}
