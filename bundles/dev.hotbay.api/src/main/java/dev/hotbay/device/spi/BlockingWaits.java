package dev.hotbay.device.spi;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * The ability to sleep until an event of {@link Streams} is done, which ends a long wait sooner than polling does. Offer
 * it only if the vendor's call neither spins nor can disturb a capture, not even one that begins meanwhile on the
 * event's own stream.
 *
 * @since 1.1
 */
@ConsumerType
public interface BlockingWaits {
    /**
     * Blocks until an event's stream has passed it. Hotbay calls it on a few threads of its own, goes on polling
     * meanwhile, and neither records nor releases the event before it returns.
     *
     * @param context the device
     * @param event an event that has been recorded
     */
    void awaitEvent(long context, long event);
}
