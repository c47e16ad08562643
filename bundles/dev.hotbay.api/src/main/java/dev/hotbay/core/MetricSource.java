package dev.hotbay.core;

import java.util.List;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * A service that counts what its bundle does. JMX and the Micrometer binder read them all.
 *
 * @since 1.1
 */
@ConsumerType
@FunctionalInterface
public interface MetricSource {
    /** {@return the present figures; it never blocks} */
    List<Metric> metrics();
}
