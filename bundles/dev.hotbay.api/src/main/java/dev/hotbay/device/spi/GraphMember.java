package dev.hotbay.device.spi;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * Something held by foreign work, such as a communicator, that must know about the graphs that capture that work. Pass
 * it among what {@link dev.hotbay.device.DeviceStream#enqueueForeign} holds.
 */
@ConsumerType
public interface GraphMember extends Leasable {
    /**
     * Joins a capture, once for each, in place of {@link #lease()}.
     *
     * @param invalidate takes a reason, makes the capture or graph refuse further use with it, and has the vendor's
     *     graph destroyed without waiting for queued replays; it does not block
     * @return a lease that is closed once the vendor's graph has been destroyed and its replays have ended
     */
    Lease joinGraph(Consumer<String> invalidate);

    /**
     * Learns of a replay that has just been queued, to watch it.
     *
     * @param replay its end
     */
    void replayed(Completion replay);

    /**
     * Learns that work or a replay that holds this member is being skipped, before its stream goes on to later work. It
     * does not block.
     *
     * @param cause the failure of the work that it depended on
     * @since 1.1
     */
    default void skipped(RuntimeException cause) {}

    /**
     * Is asked when foreign work or a replay that holds this member has ended, since aborted work ends like any other,
     * and may be asked while it is pending. It does not block.
     *
     * @return what that work is to fail with; null if all is well
     */
    default @Nullable RuntimeException failure() {
        return null;
    }
}
