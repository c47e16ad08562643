package dev.hotbay.device.spi;

import org.osgi.annotation.versioning.ConsumerType;

/** The ability to capture a stream of {@link Streams}. Without it, Hotbay keeps the calls and makes them again. */
@ConsumerType
public interface Graphs {
    /**
     * Starts a capture in the relaxed mode, so that any thread may go on with it.
     *
     * @param context the device
     * @param stream the stream
     */
    void beginCapture(long context, long stream);

    /**
     * Ends a capture. If it throws, the capture has ended too, and nothing is left to release.
     *
     * @param context the device
     * @param stream the stream
     * @return a graph that is ready to launch; where a communicator is aborted, it is released with launches pending
     */
    Owned endCapture(long context, long stream);

    /**
     * Queues a graph.
     *
     * @param context the device
     * @param graph the graph
     * @param stream where to queue it
     */
    void launch(long context, long graph, long stream);
}
