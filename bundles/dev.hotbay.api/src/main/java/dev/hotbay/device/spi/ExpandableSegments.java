package dev.hotbay.device.spi;

import org.osgi.annotation.versioning.ConsumerType;

/** The ability to reserve host address space, and to back it with pinned pages piece by piece. */
@ConsumerType
public interface ExpandableSegments {
    /**
     * Says in what pieces memory is committed.
     *
     * @param context the device
     * @return a power of two, in bytes
     * @throws dev.hotbay.core.UnavailableException if this device cannot do it after all, saying why
     */
    long granularity(long context);

    /**
     * Reserves address space, with no memory behind it.
     *
     * @param context the device
     * @param bytes a multiple of the granularity
     * @return its address; it is released after every piece in it
     */
    Owned reserve(long context, long bytes);

    /**
     * Backs reserved space with pinned pages that the host and the device can read and write.
     *
     * @param context the device
     * @param address within a reservation, at a multiple of the granularity from its start
     * @param bytes a multiple of the granularity
     * @return the address; its release frees the pages and leaves the space reserved
     */
    Owned commit(long context, long address, long bytes);
}
