package dev.hotbay.device;

import dev.hotbay.core.Completion;
import java.time.Duration;
import org.osgi.annotation.versioning.ProviderType;

/** A timed point in a stream. */
@ProviderType
public interface DeviceEvent extends Completion, AutoCloseable {
    /**
     * Waits for both events, and measures between them by the device's clock.
     *
     * @param start an event of the same device
     * @return the time from that event to this one
     */
    Duration elapsedSince(DeviceEvent start);

    /** Gives back the vendor's event. It can still be waited for, but not timed. */
    @Override
    void close();
}
