package dev.hotbay.device;

import org.osgi.annotation.versioning.ProviderType;

/**
 * Kernels that are loaded on one device, from {@link Device#compile} or {@link Device#loadModule}. It belongs to that
 * device's scope, stays valid while the driver is upgraded, and may be used from any thread.
 *
 * @since 1.1
 */
@ProviderType
public interface KernelModule extends AutoCloseable {
    /** {@return its device, in this module's scope} */
    Device device();

    /**
     * Looks a kernel up.
     *
     * @param name its symbol, which in CUDA C++ and HIP is its plain name only if it is {@code extern "C"}
     * @return the kernel, which keeps this module from being reclaimed as dropped
     * @throws IllegalArgumentException if there is none of that name
     * @throws IllegalStateException if this is closed
     */
    Kernel kernel(String name);

    /** Refuses new launches. It is unloaded once the queued launches have run, and the graphs that hold any are gone. */
    @Override
    void close();
}
