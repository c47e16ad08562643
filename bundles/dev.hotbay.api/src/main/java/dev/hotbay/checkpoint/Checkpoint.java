package dev.hotbay.checkpoint;

import dev.hotbay.device.Tensor;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.osgi.annotation.versioning.ProviderType;

/**
 * An open checkpoint, of which only the headers have been read. Its reads block, and any thread may make them. They go
 * to the device that it was opened for, and see the files that were opened even if others have replaced them since.
 * Of more shards than the limit on open files leaves room for, one that was replaced is a {@link CheckpointException}.
 */
@ProviderType
public interface Checkpoint extends AutoCloseable {
    /** {@return its tensors, in the order of their bytes} */
    List<TensorInfo> contents();

    /** {@return its metadata; where shards disagree, the first one's} */
    Map<String, String> metadata();

    /**
     * Reads one tensor.
     *
     * @param name which one
     * @return a tensor in memory of its own, which the caller closes
     * @throws IllegalArgumentException if there is none of that name
     */
    Tensor read(String name);

    /**
     * Reads a range of one axis of a tensor, and none of its other bytes.
     *
     * @param name which tensor
     * @param axis which axis
     * @param start the first index
     * @param end one past the last index
     * @return a contiguous tensor in memory of its own, which the caller closes
     * @throws IllegalArgumentException if there is none of that name, or the range would split a byte
     * @throws IndexOutOfBoundsException if the tensor has no such axis or range
     */
    Tensor read(String name, int axis, long start, long end);

    /**
     * Reads chosen tensors into one allocation.
     *
     * @param names which ones
     * @return the loaded weights, which the caller closes
     * @throws IllegalArgumentException if a name is unknown
     */
    Weights load(Collection<String> names);

    /** Closes the files. What was read from them stays. Closing twice is harmless. */
    @Override
    void close();
}
