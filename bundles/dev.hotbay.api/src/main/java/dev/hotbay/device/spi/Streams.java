package dev.hotbay.device.spi;

import org.osgi.annotation.versioning.ConsumerType;

/** The ability to run work later, on the vendor's own streams. No method may wait for the device: Hotbay polls. */
@ConsumerType
public interface Streams {
    /**
     * Makes a stream that does not synchronise with the default one.
     *
     * @param context the device
     * @return the stream
     */
    Owned createStream(long context);

    /**
     * Asks whether a stream has ended all its work.
     *
     * @param context the device
     * @param stream the stream
     * @return whether it has
     */
    boolean isStreamIdle(long context, long stream);

    /**
     * Makes an event that can be recorded again and again, on any stream of the context.
     *
     * @param context the device
     * @param timed whether it must note the time
     * @return the event
     */
    Owned createEvent(long context, boolean timed);

    /**
     * Puts an event at the end of a stream.
     *
     * @param context the device
     * @param event the event
     * @param stream the stream
     */
    void recordEvent(long context, long event, long stream);

    /**
     * Asks whether an event's stream has passed it.
     *
     * @param context the device
     * @param event the event
     * @return whether it has
     */
    boolean isEventDone(long context, long event);

    /**
     * Makes a stream's later work wait for an event's latest record. The event is of the same context, unless the driver
     * says {@link DriverTraits#eventsSpanDevices()}.
     *
     * @param context the device
     * @param stream the stream
     * @param event the event
     */
    void waitForEvent(long context, long stream, long event);

    /**
     * Measures between two timed events that are done.
     *
     * @param context the device
     * @param start the earlier
     * @param end the later
     * @return nanoseconds
     */
    long elapsedNanos(long context, long start, long end);
}
