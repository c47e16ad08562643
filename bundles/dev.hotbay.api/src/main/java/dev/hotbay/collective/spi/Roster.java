package dev.hotbay.collective.spi;

import dev.hotbay.device.Device;
import java.time.Duration;
import java.util.List;
import org.osgi.annotation.versioning.ProviderType;

/** The ranks that a provider is to join. Valid until {@link CollectiveProvider#connect} returns. */
@ProviderType
public interface Roster {
    /** {@return this rank, from 0} */
    int rank();

    /** {@return the number of ranks, which may be 1} */
    int size();

    /** {@return this rank's device} */
    Device device();

    /** {@return what {@link CollectiveProvider#newId} made on rank 0} */
    byte[] id();

    /** {@return how long to wait for the other ranks} */
    Duration timeout();

    /** {@return whether a slower path than the provider's best is acceptable; if not, connecting must fail} */
    boolean mayFallBack();

    /**
     * Exchanges a short message with all ranks. Only for a provider whose reach is one machine.
     *
     * @param message this rank's message
     * @return every rank's message, in rank order
     */
    List<String> exchange(String message);
}
