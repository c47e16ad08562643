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
}
