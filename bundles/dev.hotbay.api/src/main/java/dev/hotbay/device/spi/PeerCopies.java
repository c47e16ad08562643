package dev.hotbay.device.spi;

import org.osgi.annotation.versioning.ConsumerType;

/** The ability to copy between two of one driver's devices. Without it, such copies go through the host. */
@ConsumerType
public interface PeerCopies {
    /**
     * Queues a copy between devices.
     *
     * @param context the stream's device, which is one of the two
     * @param sourceContext the source's device
     * @param source where from
     * @param targetContext the target's device
     * @param target where to
     * @param bytes the length
     * @param stream where to queue it
     */
    void copyBetween(
            long context, long sourceContext, long source, long targetContext, long target, long bytes, long stream);
}
