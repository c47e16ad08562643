package dev.hotbay.device.spi;

import java.util.List;
import java.util.Optional;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * One vendor's runtime, registered as a service. It translates calls and error codes, and nothing more: checks,
 * ownership, caching and ordering are done for it.
 *
 * <p>Handles are plain numbers, and a driver keeps no state that its next revision could not take over. Any platform
 * thread may call, so each method makes its context current, and leaves the thread's own as it found it. Only a driver
 * whose memory is the host's is called on virtual threads too.
 * Sizes are never zero. A failure is a {@link dev.hotbay.core.HotbayException} with the vendor's code:
 * {@link dev.hotbay.core.MemoryExhaustedException} for lack of memory, {@link dev.hotbay.core.DeviceLostException} for
 * an error that sticks to the context.
 *
 * <p>Without the {@link Streams} ability, copies and fills are done when they return, and their stream is 0.
 */
@ConsumerType
public interface Driver {
    /** {@return the first part of its devices' ids, such as {@code cuda}; this must not load a library} */
    String kind();

    /**
     * Says whose handles it can read. A revision takes over from another only if both give the same answer. It is asked
     * after {@link #devices()} has succeeded.
     *
     * @return the version of its handles' meaning, and the library that they belong to
     */
    String handleFormat();

    /**
     * Loads the vendor's library and lists its devices, without making a context. After a failure a rescan asks again.
     *
     * @return the devices, in order of ordinal
     * @throws dev.hotbay.core.UnavailableException without the library or a device, saying why
     */
    List<DeviceInfo> devices();

    /**
     * Offers an optional ability. It is asked after {@link #devices()} has succeeded.
     *
     * @param <T> the ability
     * @param type an interface of this package, such as {@link Streams}; later releases ask for more of them
     * @return by default this driver, if it implements the type
     */
    default <T> Optional<T> ability(Class<T> type) {
        return type.isInstance(this) ? Optional.of(type.cast(this)) : Optional.empty();
    }

    /** {@return one sentence for each ability that it lacks on this machine, with the reason} */
    default List<String> limitations() {
        return List.of();
    }

    /**
     * Takes a reference to the context that a device shares with other libraries in the process.
     *
     * @param ordinal the device
     * @return the context; its release drops the reference, after everything else on it has been released
     */
    Owned openContext(int ordinal);

    /**
     * Runs another library's calls with the context current. The caller is a platform thread.
     *
     * @param context the device
     * @param call what to run
     */
    void withContext(long context, Runnable call);

    /**
     * Records how to wait for all work on a context, other libraries' included.
     *
     * @param context the device
     * @return a call that may run many times and, like {@link Owned#release()}, after the driver has gone
     */
    Runnable synchronizer(long context);

    /**
     * Asks how much memory is free.
     *
     * @param context the device
     * @return bytes, or a negative number if the vendor cannot tell
     */
    long freeMemory(long context);

    /**
     * Allocates device memory.
     *
     * @param context the device
     * @param bytes its length
     * @return its address, aligned to at least 256 bytes
     */
    Owned allocate(long context, long bytes);

    /**
     * Allocates page-locked host memory that all this driver's devices can use.
     *
     * @param context the device
     * @param bytes its length
     * @return its address, aligned to at least 256 bytes
     */
    Owned allocatePinned(long context, long bytes);

    /**
     * Queues a copy.
     *
     * @param context the device
     * @param kind the direction
     * @param source where from
     * @param target where to; it does not overlap the source
     * @param bytes the length
     * @param stream where to queue it
     */
    void copy(long context, CopyKind kind, long source, long target, long bytes, long stream);

    /**
     * Queues setting every byte of some device memory.
     *
     * @param context the device
     * @param target the first byte
     * @param value the byte
     * @param bytes the length
     * @param stream where to queue it
     */
    void fill(long context, long target, byte value, long bytes, long stream);
}
