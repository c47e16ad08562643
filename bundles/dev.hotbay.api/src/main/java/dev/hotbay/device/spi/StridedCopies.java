package dev.hotbay.device.spi;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * The ability to copy or fill equally spaced rows with one call, on a stream of {@link Streams}. Without it, Hotbay
 * makes a call for each row. Pitches are positive and at least the width, and the stream may be capturing.
 *
 * @since 1.1
 */
@ConsumerType
public interface StridedCopies {
    /**
     * Queues a two-dimensional copy.
     *
     * @param context the device
     * @param kind the direction; host memory is pinned
     * @param source the first row
     * @param sourcePitch the bytes from one source row to the next
     * @param target the first row; no row overlaps the source
     * @param targetPitch the bytes from one target row to the next
     * @param width the bytes in a row
     * @param rows how many rows
     * @param stream where to queue it
     * @return false, with nothing queued, if the vendor has no call for this direction, pitch or stream
     */
    boolean copyRows(
            long context,
            CopyKind kind,
            long source,
            long sourcePitch,
            long target,
            long targetPitch,
            long width,
            long rows,
            long stream);

    /**
     * Queues setting every byte of some rows of device memory.
     *
     * @param context the device
     * @param target the first row
     * @param pitch the bytes from one row to the next
     * @param value the byte
     * @param width the bytes in a row
     * @param rows how many rows
     * @param stream where to queue it
     * @return false, with nothing queued, if the vendor has no call for this pitch or stream
     */
    boolean fillRows(long context, long target, long pitch, byte value, long width, long rows, long stream);
}
