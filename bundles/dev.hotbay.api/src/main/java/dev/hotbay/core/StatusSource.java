package dev.hotbay.core;

import java.util.List;
import org.osgi.annotation.versioning.ConsumerType;

/** A service that says what can serve, and why the rest cannot. The command line and health checks read them all. */
@ConsumerType
public interface StatusSource {
    /** {@return one status for each driver or provider that this source knows; absence is never an exception} */
    List<Status> status();

    /** Looks again for libraries and devices that were absent. */
    default void rescan() {}

    /**
     * Tells whether a provider was found not to work, so that another revision serves in its place. A provider that is
     * tried only on need may not have been yet; {@link #status()} is such a need.
     *
     * @param provider the service object of a driver, transport, storage provider or engine
     * @return false too if this source does not know it
     * @since 1.1
     */
    default boolean hasRefused(Object provider) {
        return false;
    }
}
