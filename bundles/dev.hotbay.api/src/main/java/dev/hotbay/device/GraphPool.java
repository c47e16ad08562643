package dev.hotbay.device;

import org.osgi.annotation.versioning.ProviderType;

/**
 * The private pool of one or more graphs. A block allocated on a capturing stream stays in it, out of reach of the
 * caches and of every other allocation, until all the pool's graphs are reset. It needs no closing.
 */
@ProviderType
public interface GraphPool {
    /** {@return the bytes that it keeps at this moment} */
    long heldBytes();
}
