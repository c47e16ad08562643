package dev.hotbay.storage.spi;

import dev.hotbay.storage.StorageException;
import java.util.Optional;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * A vendor's direct path between files and device memory, such as cuFile or hipFile, registered as a service.
 *
 * <p>A provider only translates calls and error codes. Hotbay opens it before the first use, keeps every argument alive,
 * continues short transfers, falls back to staging, and deregisters everything before it calls {@link #close()}. That
 * may be after the service has gone, if work was still queued. Unless it says otherwise, each call from
 * {@link #open()} on arrives on a platform thread that has a device's context current. One that fails throws a
 * {@link StorageException} with the operation, the vendor's code and that code's name; where the cause is an errno, that
 * is the code.
 */
@ConsumerType
public interface DirectStorage {
    /** {@return a short name for reports, such as {@code cufile}} */
    String name();

    /** {@return the kind of device that this provider serves, such as {@code cuda}} */
    String deviceKind();

    /**
     * Loads the library if that has not yet worked, without opening its driver. Never throws.
     *
     * @return why the provider cannot serve, with the remedy; empty if it can
     */
    Optional<String> whyUnavailable();

    /** {@return what an available provider offers, such as its library's version, for people to read} */
    default String describe() {
        return "available";
    }

    /** Forgets that the library was missing, so that the next question looks for it again. */
    default void rescan() {}

    /** Loads the library if need be and opens the vendor's driver, unless it is open already. */
    void open();

    /** Closes the vendor's driver if {@link #open()} opened it, and otherwise does nothing. */
    void close();

    /**
     * {@return whether the open driver may turn to ordinary I/O without saying so}
     *
     * @param async whether the question is about the calls that enqueue, rather than those that block
     */
    boolean mayFallBack(boolean async);

    /**
     * Asked once the driver is open. Hotbay stages all transfers of a provider that gives a reason.
     *
     * @return why the driver can only do ordinary I/O on this machine, with the remedy; empty if it may go directly
     * @since 1.1
     */
    default Optional<String> whyNoDirectPath() {
        return Optional.empty();
    }

    /**
     * Asked for each transfer on a stream, on any thread. Given a reason, Hotbay makes blocking calls in stream order.
     *
     * @return why {@link #readAsync} and {@link #writeAsync} are not to be used; empty if they are
     * @since 1.1
     */
    default Optional<String> whyNoStreamCalls() {
        return Optional.empty();
    }

    /**
     * Asked on any thread. Where it may stage, Hotbay stages the parts of a transfer that are not aligned to this.
     *
     * @return what the file offset, the address and the size of a blocking call should be multiples of; at least 1
     * @since 1.1
     */
    default long alignment() {
        return 1;
    }

    /**
     * Registers an open file.
     *
     * @param descriptor a descriptor that was opened with {@code O_DIRECT}
     * @return the vendor's handle of the file
     */
    long registerFile(int descriptor);

    /**
     * Deregisters a file.
     *
     * @param file a handle from {@link #registerFile}
     */
    void deregisterFile(long file);

    /**
     * Registers device memory, so that transfers which name it as their base need no bounce buffer.
     *
     * @param base the device address of its first byte
     * @param byteSize its size
     */
    void registerBuffer(long base, long byteSize);

    /**
     * Deregisters device memory.
     *
     * @param base an address that was given to {@link #registerBuffer}
     */
    void deregisterBuffer(long base);

    /**
     * Registers a stream, promising that the size and both offsets of a transfer are set when it is enqueued.
     *
     * @param stream the vendor's stream handle
     */
    void registerStream(long stream);

    /**
     * Deregisters a stream.
     *
     * @param stream a handle that was given to {@link #registerStream}
     */
    void deregisterStream(long stream);

    /**
     * Reads from a file, and returns when that is done.
     *
     * @param file a handle from {@link #registerFile}
     * @param base a device address
     * @param byteSize the bytes to read
     * @param fileOffset where they start in the file
     * @param baseOffset where they go, counted from {@code base}
     * @return the bytes read, which may be fewer; 0 at the end of the file
     */
    long read(long file, long base, long byteSize, long fileOffset, long baseOffset);

    /**
     * Writes to a file, and returns when that is done.
     *
     * @param file a handle from {@link #registerFile}
     * @param base a device address
     * @param byteSize the bytes to write
     * @param fileOffset where they go in the file
     * @param baseOffset where they start, counted from {@code base}
     * @return the bytes written, which may be fewer
     */
    long write(long file, long base, long byteSize, long fileOffset, long baseOffset);

    /**
     * Enqueues a read on a stream.
     *
     * @param file a handle from {@link #registerFile}
     * @param base a device address
     * @param cells the arguments that the vendor takes by pointer
     * @param stream the vendor's stream handle
     */
    void readAsync(long file, long base, Cells cells, long stream);

    /**
     * Enqueues a write on a stream.
     *
     * @param file a handle from {@link #registerFile}
     * @param base a device address
     * @param cells the arguments that the vendor takes by pointer
     * @param stream the vendor's stream handle
     */
    void writeAsync(long file, long base, Cells cells, long stream);

    /**
     * Explains an enqueued transfer that failed when it ran.
     *
     * @param write whether it came from {@link #writeAsync} rather than {@link #readAsync}
     * @param result the negative value that the vendor left in the result cell
     * @return the error, not yet thrown
     */
    StorageException asyncFailure(boolean write, long result);

    /**
     * The host addresses of four 64-bit cells, which stay valid until the stream has passed their transfer.
     *
     * @param byteSize the cell that holds the bytes to transfer
     * @param fileOffset the cell that holds the position in the file
     * @param baseOffset the cell that holds the position in memory, counted from the base address
     * @param result the cell that receives the bytes done, or a negative error
     */
    record Cells(long byteSize, long fileOffset, long baseOffset, long result) {}
}
