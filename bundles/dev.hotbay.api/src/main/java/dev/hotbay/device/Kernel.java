package dev.hotbay.device;

import org.osgi.annotation.versioning.ProviderType;

/**
 * A function for {@link DeviceStream#launchUnchecked}. Any number of threads may launch it while its module is open.
 *
 * @since 1.1
 */
@ProviderType
public interface Kernel {
    /** {@return its symbol} */
    String name();

    /** {@return the module that it is in} */
    KernelModule module();

    /** {@return the most threads that one of its blocks can have, which may be fewer than its device allows} */
    long maxThreadsPerBlock();

    /** {@return the most dynamic shared memory that one of its blocks can have, in bytes} */
    long maxSharedBytes();
}
