package dev.hotbay.collective.internal.run;

import dev.hotbay.collective.internal.call.Batch;
import dev.hotbay.collective.internal.call.CheckedCall;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.HostTransport.SharedMemory;
import dev.hotbay.core.Completion;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.shared.collective.CallSignature;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Takes checked calls to a transport. The communicator calls it under its lock, with the tensors held and in order
 * after earlier calls, and breaks the connection if anything but {@link #admit} throws.
 */
public interface CallRunner {
    /** Refuses, without harm, a call that this runner cannot make. */
    void admit(CheckedCall call, boolean capturing);

    /** Runs a batch to its end. */
    void run(Batch batch);

    /** Queues a batch. */
    Completion enqueue(Batch batch, DeviceStream stream);

    /** Allocates together with the other ranks, if the runner has memory that they can read. */
    default Optional<SharedMemory> allocate(long bytes, Duration timeout) {
        return Optional.empty();
    }

    /** Whether a failed call may still touch its memory, which must then be held for good. */
    default boolean hasAbandonedCall() {
        return false;
    }

    /** Frees what only new calls would need. */
    default void refuseMore() {}

    /** Queues copies within a rank, and returns an end that fails if any of them was skipped. */
    static Completion enqueueCopies(List<Batch.Copy> copies, Batch batch, DeviceStream stream) {
        Completion end = null;
        for (Batch.Copy copy : copies) {
            end = stream.copy(copy.source(), copy.target());
        }
        if (end != null && batch.inputs().size() == 1) {
            return end;
        }
        return stream.enqueueForeign(
                Stream.concat(batch.inputs().stream(), copies.stream().map(Batch.Copy::target))
                        .map(Tensor::forReading)
                        .toList(),
                _ -> {});
    }

    /** The error for an operation that a transport lacks. */
    static UnavailableException lacks(String transport, Call call) {
        return new UnavailableException("The transport " + transport + " has no " + CallSignature.describe(call)
                + ". Choose another with collective.transport.");
    }
}
