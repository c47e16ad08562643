package dev.hotbay.pinned;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.MemoryCache;
import org.osgi.annotation.versioning.ProviderType;

/**
 * One device's capped cache of page-locked host memory. A block is reused only when every stream, graph and export that
 * used it is done with it.
 *
 * <p>Each pool is a service with its device's {@link Device#ID} and {@link Device#KIND}. All bundles share its blocks
 * and figures; a buffer belongs to the scope of the bundle that took it.
 */
@ProviderType
public interface PinnedPool extends MemoryCache {
    /** {@return its device; {@code device().in(scope).allocatePinned(bytes)} takes from this pool for another scope} */
    Device device();

    /**
     * Takes a block, without clearing it.
     *
     * @param bytes its length, which may be zero
     * @return a pinned buffer, which goes back to the pool when it is closed
     * @throws dev.hotbay.core.MemoryExhaustedException if the pool is at its cap and no block comes back in time
     */
    Buffer acquire(long bytes);

    /**
     * Takes a block for use on a stream. If that stream is capturing, the block belongs to the graph's pool.
     *
     * @param bytes its length, which may be zero
     * @param stream a stream of this pool's device
     * @return a pinned buffer
     */
    Buffer acquire(long bytes, DeviceStream stream);

    /**
     * Page-locks existing host memory. It does not count towards the pool's cap or figures.
     *
     * @param memory ordinary host memory, such as a buffer of the host device or a wrapped address
     * @return a pinned view that holds the memory, and unlocks it when its last holder lets go
     */
    Buffer register(Buffer memory);
}
