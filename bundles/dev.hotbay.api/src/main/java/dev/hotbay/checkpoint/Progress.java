package dev.hotbay.checkpoint;

import org.osgi.annotation.versioning.ConsumerType;

/** Hears how far a load or a save has come. */
@ConsumerType
@FunctionalInterface
public interface Progress {
    /** Listens to nothing. */
    Progress NONE = (done, total) -> {};

    /**
     * Is called from one thread at a time, with a count that never falls. What it throws fails the load or save.
     *
     * @param done the bytes of tensor data read or written so far
     * @param total the bytes that this process will read or write in all
     */
    void advanced(long done, long total);
}
