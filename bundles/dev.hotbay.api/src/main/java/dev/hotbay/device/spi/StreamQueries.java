package dev.hotbay.device.spi;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * The ability to say what a handle of {@link Streams} means, and what other libraries have done to its stream.
 *
 * @since 1.1
 */
@ConsumerType
public interface StreamQueries {
    /** Whether a stream is being captured, by Hotbay or by anyone else. */
    enum CaptureStatus {
        /** Its work runs. */
        NONE,
        /** Its work is recorded. */
        ACTIVE,
        /** Its capture has been broken, and it refuses work. */
        INVALIDATED
    }

    /**
     * Says whether a handle stands for another stream on each OS thread. It makes no native call.
     *
     * @param stream a handle that an application wraps
     * @return whether it does
     */
    boolean isPerThread(long stream);

    /**
     * Asks about a stream's capture, without disturbing it.
     *
     * @param context the device
     * @param stream the stream
     * @return its status
     */
    CaptureStatus captureStatus(long context, long stream);
}
