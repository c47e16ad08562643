package dev.hotbay.collective.internal;

import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Checked calls that run as one, in this order: copies within the rank, transfers all at once, collectives. */
record Batch(List<Copy> copies, List<Request> transfers, List<Request> collectives, List<Tensor> tensors) {
    record Copy(Tensor source, Tensor target) {}

    List<CheckedCall> calls() {
        return Stream.concat(transfers.stream(), collectives.stream())
                .map(Request::call)
                .toList();
    }

    /** Holds all the tensors, or none. */
    Lease lease() {
        List<Lease> leases = new ArrayList<>();
        Lease all = Lease.of(() -> leases.forEach(Lease::close));
        try {
            tensors.forEach(tensor -> leases.add(tensor.lease()));
        } catch (RuntimeException e) {
            all.close();
            throw e;
        }
        return all;
    }

    /** The tensors and something more, for a stream to hold. */
    List<Leasable> heldWith(Leasable... others) {
        List<Leasable> held = new ArrayList<>(tensors);
        held.addAll(List.of(others));
        return held;
    }
}
