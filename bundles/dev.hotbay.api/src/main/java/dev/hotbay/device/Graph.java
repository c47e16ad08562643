package dev.hotbay.device;

import dev.hotbay.core.Completion;
import org.osgi.annotation.versioning.ProviderType;

/** Recorded work that runs again with one call. It holds the memory and communicators that it uses until its reset. */
@ProviderType
public interface Graph extends AutoCloseable {
    /**
     * Queues the recorded work, which reads and writes the same addresses as when it was captured.
     *
     * @param stream any stream of the same device that is not capturing
     * @return its end
     */
    Completion replay(DeviceStream stream);

    /** {@return whether it can be replayed: it has not been reset, nor has a communicator of it been aborted} */
    boolean isValid();

    /** Lets go of everything that it holds, once queued replays have ended. It cannot be replayed afterwards. */
    void reset();

    /** The same as {@link #reset()}. */
    @Override
    default void close() {
        reset();
    }
}
