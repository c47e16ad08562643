package dev.hotbay.device.spi;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * The ability to queue many copies with one call. A driver without {@link Streams} has made them when it returns. Hotbay
 * never captures a batch.
 *
 * @since 1.1
 */
@ConsumerType
public interface BatchedCopies {
    /**
     * Queues copies that may run in any order among themselves. No target overlaps a source or another target.
     *
     * @param context the device
     * @param kind the direction of all of them; host memory is pinned, unless the device is the host
     * @param sources where each is from
     * @param targets where each is to
     * @param sizes the length of each; the three arrays are equally long, and free for reuse after the call
     * @param stream where to queue them
     * @return false, with nothing queued, if the vendor has no call for this direction or stream
     */
    boolean copyBatch(long context, CopyKind kind, long[] sources, long[] targets, long[] sizes, long stream);
}
