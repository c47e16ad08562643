package dev.hotbay.model.spi;

import org.osgi.annotation.versioning.ProviderType;

/** An engine's hold on memory from an {@link Allocator}. It stays valid until it is closed, even if its scope closes. */
@ProviderType
public interface Block extends AutoCloseable {
    /** {@return its first byte: aligned to 64 bytes on the host and 256 on a device, not 0, and no other open block's} */
    long address();

    /**
     * Lets go, exactly once, on any thread, during its run or later. It never throws. Work on the session's stream may
     * still be using the bytes. Blocks that are open when their session has been closed are released by Hotbay.
     */
    @Override
    void close();
}
