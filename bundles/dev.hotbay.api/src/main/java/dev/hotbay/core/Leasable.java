package dev.hotbay.core;

import org.osgi.annotation.versioning.ConsumerType;

/** Something that queued work can hold until it has run. {@code lease::share} makes one from any {@link Lease}. */
@ConsumerType
@FunctionalInterface
public interface Leasable {
    /**
     * Takes a hold that keeps the resource valid, even after its owner closes it.
     *
     * @return a lease that the caller must close
     * @throws IllegalStateException if it is already closed
     */
    Lease lease();
}
