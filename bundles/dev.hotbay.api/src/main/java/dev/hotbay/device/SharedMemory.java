package dev.hotbay.device;

import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Read-only memory of one device that several processes map at once. It never comes from the cache, and each process
 * charges it to a scope. {@code Weights.share} is built on it, and also passes the descriptor between the processes.
 *
 * @since 1.1
 */
@ProviderType
public interface SharedMemory {
    /**
     * Makes memory that can be shared, and has it written once.
     *
     * @param bytes its length, which may be zero
     * @param writer runs on this thread with a writable buffer of zeros, which is closed when it returns; by then all
     *     its writes must have ended
     * @return a read-only buffer of what was written
     * @throws dev.hotbay.core.UnavailableException if the device cannot share memory, saying why
     */
    Buffer create(long bytes, Consumer<Buffer> writer);

    /**
     * Says how another process can attach a buffer's memory.
     *
     * @param buffer any buffer
     * @return the handle of the whole memory that it views, or nothing unless that was created or attached on this device
     */
    Optional<Handle> handleOf(Buffer buffer);

    /**
     * Maps shared memory without a copy. It stays valid whatever becomes of the other processes.
     *
     * @param handle of memory on this same device, with this process's copy of the descriptor, which the caller closes
     * @return a read-only buffer
     * @throws dev.hotbay.core.UnavailableException if the device cannot share memory, saying why
     * @throws dev.hotbay.core.HotbayException if the descriptor is not that of such memory
     */
    Buffer attach(Handle handle);

    /**
     * What names shared memory between processes.
     *
     * @param id the same for every holder of the same memory
     * @param descriptor a POSIX file descriptor; one from {@link #handleOf} is valid while the buffer is held
     * @param bytes the length of the buffer
     * @param mappedBytes that length as the driver rounded it up
     */
    record Handle(UUID id, int descriptor, long bytes, long mappedBytes) {}
}
