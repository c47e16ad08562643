package dev.hotbay.device;

import org.osgi.annotation.versioning.ProviderType;

/** A recording of a stream's work. It owns the stream until it ends; however it ends, the stream is usable again. */
@ProviderType
public interface Capture extends AutoCloseable {
    /**
     * Ends the recording.
     *
     * @return a graph that holds everything that the recorded work uses
     * @throws dev.hotbay.core.HotbayException if any of the work failed to be recorded
     */
    Graph end();

    /** Abandons the recording, unless it has ended. */
    @Override
    void close();
}
