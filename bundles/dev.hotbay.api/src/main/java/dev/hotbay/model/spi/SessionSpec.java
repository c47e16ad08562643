package dev.hotbay.model.spi;

import dev.hotbay.device.Device;
import java.nio.file.Path;
import java.util.Map;
import org.osgi.annotation.versioning.ProviderType;

/** What a session is opened with. All of it stays valid until the session has been closed. */
@ProviderType
public interface SessionSpec {
    /** {@return the model in Hotbay's snapshot, with its external files beside it; none changes, so they may be mapped} */
    Path file();

    /**
     * {@return where to compute: the host, or a device that the engine {@linkplain Engine#bindsDirectly binds}} Every
     * {@link Operand} of the session is in that device's memory. For an accelerator, its context is current whenever
     * the session or a runner is made, run or closed.
     */
    Device device();

    /** {@return the vendor's stream on which to queue all of the session's work; 0 on the host} */
    long stream();

    /**
     * {@return the caller's weights by name; often none} The engine uses those that the model has, and ignores the
     * rest. It reads them in place, never writes them, and keeps no copy, pre-packed or folded.
     */
    Map<String, Operand> weights();

    /** {@return how many threads work on one run, the caller's included; 0 if the engine chooses} */
    int threads();

    /**
     * {@return the allocator for loading, and for what the engine cannot trace to one run} Passing the quota here
     * fails the opening once it has returned or, later, the runs of this session that are then going on.
     */
    Allocator allocator();
}
