package dev.hotbay.core;

import java.util.Optional;
import org.osgi.annotation.versioning.ProviderType;

/**
 * What an allocation or a reservation lacks.
 *
 * @since 1.1
 */
@ProviderType
public interface Shortage {
    /** {@return how many more bytes it needs under the quota; for a full device, its whole size} */
    long bytes();

    /** {@return the id of the device that is full; empty for the scope's quota, which memory on any device relieves} */
    Optional<String> device();
}
