package dev.hotbay.device.spi;

import dev.hotbay.device.Device;
import dev.hotbay.pinned.PinnedPool;
import java.time.Duration;
import org.osgi.annotation.versioning.ProviderType;

/** The service through which the pinned bundle runs its pools on the same allocator that caches device memory. */
@ProviderType
public interface PinnedCaches {
    /**
     * Opens a device's pool, which also serves {@link Device#allocatePinned} until it is closed.
     *
     * @param device the device
     * @param policy how it behaves
     * @return the pool's controls
     */
    Cache open(Device device, Policy policy);

    /**
     * How a pool behaves.
     *
     * @param maxBytes the most that it may hold from the driver
     * @param maxWait how long a request at the cap waits for blocks to come back
     * @param expandable whether it grows from reserved address space
     */
    record Policy(long maxBytes, Duration maxWait, boolean expandable) {}

    /** The controls of one open pool. */
    @ProviderType
    interface Cache extends AutoCloseable {
        /**
         * Changes its behaviour from now on. Buffers in use stay valid.
         *
         * @param policy the new behaviour
         */
        void configure(Policy policy);

        /**
         * Views the pool from one scope.
         *
         * @param owner the pool's device, in that scope
         * @return the pool as applications use it
         */
        PinnedPool viewFor(Device owner);

        /** Refuses new requests and frees idle blocks. The others are freed as their last holders let go. */
        @Override
        void close();
    }
}
