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
     * Reads a range of one axis of a tensor. Of its other bytes, only short gaps between rows are read.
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

    /**
     * Reads into live tensors, each from the stored one of its name, as {@link #readInto(Map, LoadPlan, Progress)} does.
     *
     * @param targets by name; on any devices, and with any strides
     * @since 1.1
     */
    default void readInto(Map<String, Tensor> targets) {
        readInto(targets, LoadPlan.all(), Progress.NONE);
    }

    /**
     * Reads into live tensors, in place: no address moves, so graphs stay valid, and no temporary has a tensor's size.
     * Stored tensors that have no target are not read.
     *
     * <p>Every name, type and shape is checked before the first byte is written. Then it waits for the work that is
     * queued on the targets already. Work that is queued during the call may see a mix of old and new values.
     *
     * @param targets by name; on any devices, and with any strides
     * @param plan what part of each stored tensor its target holds
     * @param progress the listener, which is called on this thread
     * @throws CheckpointException if a target has no tensor, or one of another type or shape; nothing is written then
     * @throws IllegalArgumentException if a target is read-only; nothing is written then
     * @throws IllegalStateException if a target is closed, or is of weights that are on offer; nothing is written then
     * @throws dev.hotbay.core.HotbayException that says "part-way", if it failed later; the targets then hold a mix of old
     *     and new bytes, and no read is still writing to them
     * @since 1.1
     */
    void readInto(Map<String, Tensor> targets, LoadPlan plan, Progress progress);

    /** Closes the files. What was read from them stays. Closing twice is harmless. */
    @Override
    void close();
}
