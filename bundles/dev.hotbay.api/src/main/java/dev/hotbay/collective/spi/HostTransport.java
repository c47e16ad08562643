package dev.hotbay.collective.spi;

import java.util.List;
import java.util.Optional;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * A transport of host memory, whose calls block. Calls of zero elements reach it too. Every wait ends at the call's
 * time-out, on an interrupt and on an abort, with an exception.
 */
@ConsumerType
public interface HostTransport extends Transport {
    /**
     * Runs one collective operation.
     *
     * @param call anything but a send or a receive
     */
    void run(Call call);

    /**
     * Runs sends and receives, all at once. Those with one peer, which is never this rank, match in order.
     *
     * @param transfers at least one send or receive
     */
    void transfer(List<? extends Call> transfers);

    /** {@return whether it finds ranks that disagree on a collective; if not, Hotbay compares them by an all-gather} */
    default boolean checksAgreement() {
        return false;
    }

    /** {@return whether a call that threw has let go of its memory; if not, Hotbay holds that memory for good} */
    default boolean cancels() {
        return true;
    }

    /** {@return whether it reduces with the Vector API} */
    default boolean isVectorized() {
        return false;
    }

    /** {@return a sentence for the route's reason if it is slower than it could be; else empty} */
    default String notice() {
        return "";
    }

    /**
     * Allocates memory that the other ranks read directly. All ranks call this together, with the same size.
     *
     * @param bytes the size of each rank's memory, above 0
     * @param call a barrier, which carries the time-out
     * @return this rank's memory; empty if the transport has none
     * @throws dev.hotbay.core.MemoryExhaustedException on every rank, if there is no room; the transport stays usable
     */
    default Optional<SharedMemory> allocate(long bytes, Call call) {
        return Optional.empty();
    }

    /**
     * Memory from {@link #allocate}.
     *
     * @param address where it starts
     * @param release frees it, from any thread, even after the provider's bundle is gone
     */
    record SharedMemory(long address, AutoCloseable release) {}
}
