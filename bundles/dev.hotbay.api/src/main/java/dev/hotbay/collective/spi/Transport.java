package dev.hotbay.collective.spi;

import dev.hotbay.dlpack.DataType;
import java.util.Optional;
import java.util.Set;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * One rank's connection to the others: a {@link HostTransport} or a {@link DeviceTransport}. Hotbay makes one call at a
 * time, though not always from one thread, except where a method says otherwise. Once a call has thrown, Hotbay only
 * aborts and closes.
 */
@ConsumerType
public interface Transport extends AutoCloseable {
    /**
     * Says whether the transport does this itself. The answer may depend on operation, type and reduction only. Hotbay
     * composes any reduction from all-gather (and on the host all-to-all), and on a device also gather, scatter and
     * all-to-all from sends and receives, and a barrier from an all-gather. It refuses the rest by name.
     *
     * @param call the call in question
     * @return whether the transport may be given it
     */
    default boolean supports(Call call) {
        return true;
    }

    /**
     * Opts in to reductions of int16, uint16, bool or complex types, of which {@link #supports} is otherwise never asked.
     * A bool's sum and maximum are "or", its product and minimum "and"; a complex type is only summed or averaged.
     * Without this, bools arrive as uint8, complex numbers as pairs of floats, and 16-bit integers are composed.
     *
     * @return the types that it reduces beyond 8, 32 and 64-bit integers and the floats
     * @since 1.1
     */
    default Set<DataType> extraReductionTypes() {
        return Set.of();
    }

    /**
     * Offers the connection to other revisions of the provider, for {@link CollectiveProvider#takeOver}. It changes
     * nothing, and any thread may ask at any time.
     *
     * @return empty if the communicator has to stop with this revision
     * @since 1.1
     */
    default Optional<TransportHandle> handOver() {
        return Optional.empty();
    }

    /**
     * Makes running and queued calls end soon, with whatever result. Called from any thread, at most once, and not
     * after {@link #close()}. It must not block: Hotbay destroys the graphs that hold the transport only afterwards.
     */
    void abort();

    /** Frees the connection, without waiting for other ranks. Called once, when no call or graph is left. */
    @Override
    void close();
}
