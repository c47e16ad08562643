package dev.hotbay.collective.internal;

import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.HostTransport.SharedMemory;
import dev.hotbay.core.Completion;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.shared.collective.Signature;
import java.time.Duration;
import java.util.Optional;

/**
 * How checked calls get to a transport. The communicator calls it under its lock, with the tensors held and in order
 * after earlier calls, and breaks the connection if anything but {@link #admit} throws.
 */
interface Lane {
    /** Refuses, without harm, a call that this lane cannot make. */
    void admit(CheckedCall call, boolean capturing);

    /** Runs a batch to its end. */
    void run(Batch batch);

    /** Queues a batch. */
    Completion enqueue(Batch batch, DeviceStream stream);

    /** Allocates together with the other ranks, if the lane has memory that they can read. */
    default Optional<SharedMemory> allocate(long bytes, Duration timeout) {
        return Optional.empty();
    }

    /** Whether a failed call may still touch its memory, which must then be held for good. */
    default boolean isStranded() {
        return false;
    }

    /** Frees what only new calls would need. */
    default void refuseMore() {}

    /** The error for an operation that a transport lacks. */
    static UnavailableException lacks(String transport, Call call) {
        return new UnavailableException("The transport " + transport + " has no " + Signature.describe(call)
                + ". Choose another with collective.transport.");
    }
}
