package dev.hotbay.storage;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Memory;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import org.osgi.annotation.versioning.ProviderType;

/**
 * An open file. Any thread may use it, at any offset and length.
 *
 * <p>A transfer holds its memory and the file until it ends, so both may be closed, and its submission dropped, at
 * once. Transfers share one bounded queue: when it is full, submitting waits for room. Those without a stream run in
 * any order, and wait for no stream. File I/O cannot be captured in a graph, and is refused before it harms a capture.
 */
@ProviderType
public interface StorageFile extends AutoCloseable {
    /** {@return the path that it was opened by} */
    Path path();

    /** {@return its length at this moment} */
    long size();

    /**
     * Starts a read.
     *
     * @param position where the bytes start in the file
     * @param target contiguous memory, all of which is filled
     * @return the transfer, which fails if the file ends first
     */
    Submission read(long position, Memory target);

    /**
     * Queues a read on a stream. If it fails, so does the work behind it that reads the target.
     *
     * @param position where the bytes start in the file
     * @param target contiguous memory on the stream's device or the host, all of which is filled
     * @param stream orders the read
     * @return the transfer, which fails if the file ends first
     */
    Submission read(long position, Memory target, DeviceStream stream);

    /**
     * Starts a read of many ranges, which take one place in the queue.
     *
     * @param extents the ranges
     * @param target the buffer that they go into
     * @return the transfer, which fails if the file ends first
     */
    Submission read(List<Extent> extents, Buffer target);

    /**
     * Queues a read of many ranges on a stream. If it fails, so does the work behind it that reads any of them.
     *
     * @param extents the ranges, which are moved in any order
     * @param target the buffer that they go into, on the stream's device or the host
     * @param stream orders the read
     * @return the transfer, which fails if the file ends first
     * @since 1.1
     */
    Submission read(List<Extent> extents, Buffer target, DeviceStream stream);

    /**
     * Reads a few bytes, such as a header, on this thread.
     *
     * @param position where the bytes start in the file
     * @param target on or off the Java heap; all of it is filled
     * @throws StorageException if the file ends first
     */
    void readFully(long position, MemorySegment target);

    /**
     * Starts a write.
     *
     * @param position where the bytes go in the file, which grows as needed
     * @param source contiguous memory, all of which is written
     * @return the transfer, whose end does not mean that the bytes are durable
     */
    Submission write(long position, Memory source);

    /**
     * Queues a write on a stream. If work that was to write the source failed, it writes nothing and fails likewise.
     *
     * @param position where the bytes go in the file, which grows as needed
     * @param source contiguous memory on the stream's device or the host, all of which is written
     * @param stream orders the write
     * @return the transfer, whose end does not mean that the bytes are durable
     */
    Submission write(long position, Memory source, DeviceStream stream);

    /**
     * Starts a write of many ranges, which take one place in the queue.
     *
     * @param extents the ranges
     * @param source the buffer that they come from
     * @return the transfer, whose end does not mean that the bytes are durable
     * @throws IllegalArgumentException if two ranges overlap in the file
     * @since 1.1
     */
    Submission write(List<Extent> extents, Buffer source);

    /**
     * Queues a write of many ranges on a stream. If work that was to write any of them failed, it writes nothing and
     * fails likewise.
     *
     * @param extents the ranges
     * @param source the buffer that they come from, on the stream's device or the host
     * @param stream orders the write
     * @return the transfer, whose end does not mean that the bytes are durable
     * @throws IllegalArgumentException if two ranges overlap in the file
     * @since 1.1
     */
    Submission write(List<Extent> extents, Buffer source, DeviceStream stream);

    /**
     * Writes a few bytes, such as a header, on this thread.
     *
     * @param position where the bytes go in the file, which grows as needed
     * @param source on or off the Java heap; all of it is written
     */
    void writeFully(long position, MemorySegment source);

    /**
     * Sets disk space aside for the start of the file, so that writes there need find none. A shorter file grows to
     * that size, with zeros. No byte changes, and the file never shrinks. It blocks.
     *
     * @param byteSize how much, counted from the start of the file
     * @throws dev.hotbay.core.DiskFullException if there is not that much room
     * @throws StorageException with the code of {@code EOPNOTSUPP}, 95, if the file system cannot do it
     * @since 1.1
     */
    void preallocate(long byteSize);

    /** Makes the writes that have ended durable, along with the name of a file that was created. It blocks. */
    void force();

    /**
     * Makes a {@linkplain Storage.Mode#REPLACE replacement} durable, puts it at its path in one step, and closes it.
     * If this throws, the path holds what it held before.
     *
     * @throws IllegalStateException if the file is no replacement, or if a write to it has failed or not yet ended
     */
    void commit();

    /** Refuses new transfers, and does not wait for earlier ones. Closing twice is harmless. */
    @Override
    void close();

    /**
     * One range of a scattered read or write.
     *
     * @param position where it starts in the file
     * @param offset where it starts in the buffer
     * @param byteSize its length
     */
    record Extent(long position, long offset, long byteSize) {}
}
