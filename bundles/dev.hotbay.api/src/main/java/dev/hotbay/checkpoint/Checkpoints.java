package dev.hotbay.checkpoint;

import dev.hotbay.collective.Communicator;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import java.nio.file.Path;
import java.util.Map;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The service that loads and saves safetensors checkpoints.
 *
 * <p>A path to load from is a safetensors file, the JSON index of a sharded model, or a folder that holds one of them.
 * All headers are checked before any memory is allocated, and a fault in them is a {@link CheckpointException}. What is
 * opened or loaded belongs to the scope of the device that is passed.
 */
@ProviderType
public interface Checkpoints {
    /**
     * Opens a checkpoint by its headers alone.
     *
     * @param path a file, an index or a folder
     * @param device where its tensors will be read to
     * @return the checkpoint, which the caller closes
     */
    Checkpoint open(Path path, Device device);

    /**
     * Loads every tensor, and waits for that. It never waits for another rank.
     *
     * @param path a file, an index or a folder
     * @param device where the tensors go
     * @return the loaded weights, which the caller closes
     */
    default Weights load(Path path, Device device) {
        return load(path, device, Progress.NONE);
    }

    /**
     * Does as {@link #load(Path, Device)}, and reports progress on this thread.
     *
     * @param path a file, an index or a folder
     * @param device where the tensors go
     * @param progress the listener
     * @return the loaded weights, which the caller closes
     */
    default Weights load(Path path, Device device, Progress progress) {
        return load(path, device, LoadPlan.all(), progress);
    }

    /**
     * Loads what a plan chooses, and waits for that. It never waits for another rank.
     *
     * @param path a file, an index or a folder
     * @param device where the tensors go
     * @param plan which tensors, and what part of each
     * @return the loaded weights, which the caller closes
     * @throws IllegalArgumentException if the plan names a tensor that is not there, or would split a byte
     * @throws IndexOutOfBoundsException if it takes an axis or a range that a tensor lacks
     * @since 1.1
     */
    default Weights load(Path path, Device device, LoadPlan plan) {
        return load(path, device, plan, Progress.NONE);
    }

    /**
     * Does as {@link #load(Path, Device, LoadPlan)}, and reports progress on this thread.
     *
     * @param path a file, an index or a folder
     * @param device where the tensors go
     * @param plan which tensors, and what part of each
     * @param progress the listener
     * @return the loaded weights, which the caller closes
     * @since 1.1
     */
    Weights load(Path path, Device device, LoadPlan plan, Progress progress);

    /**
     * Starts loading every tensor, and returns at once. Any fault, a missing file included, is reported by the weights.
     *
     * @param path a file, an index or a folder
     * @param device where the tensors go
     * @return the weights, which the caller closes whether or not they have loaded
     */
    default Weights loadAsync(Path path, Device device) {
        return loadAsync(path, device, Progress.NONE);
    }

    /**
     * Does as {@link #loadAsync(Path, Device)}, and reports progress on another thread.
     *
     * @param path a file, an index or a folder
     * @param device where the tensors go
     * @param progress the listener
     * @return the weights, which the caller closes whether or not they have loaded
     */
    default Weights loadAsync(Path path, Device device, Progress progress) {
        return loadAsync(path, device, LoadPlan.all(), progress);
    }

    /**
     * Starts loading what a plan chooses, and returns at once. Any fault, the plan's included, is reported by the
     * weights.
     *
     * @param path a file, an index or a folder
     * @param device where the tensors go
     * @param plan which tensors, and what part of each
     * @return the weights, which the caller closes whether or not they have loaded
     * @since 1.1
     */
    default Weights loadAsync(Path path, Device device, LoadPlan plan) {
        return loadAsync(path, device, plan, Progress.NONE);
    }

    /**
     * Does as {@link #loadAsync(Path, Device, LoadPlan)}, and reports progress on another thread.
     *
     * @param path a file, an index or a folder
     * @param device where the tensors go
     * @param plan which tensors, and what part of each
     * @param progress the listener
     * @return the weights, which the caller closes whether or not they have loaded
     * @since 1.1
     */
    Weights loadAsync(Path path, Device device, LoadPlan plan, Progress progress);

    /**
     * Loads every tensor on every rank, and waits for that. Each rank reads its share, and they exchange the rest. All
     * ranks call this together; if one fails to read, or their headers or samples of their bytes differ, all of them
     * fail.
     *
     * @param path this rank's copy of the file, index or folder
     * @param ranks the ranks; the tensors go to its device
     * @return the loaded weights, which the caller closes
     */
    default Weights loadShared(Path path, Communicator ranks) {
        return loadShared(path, ranks, Progress.NONE);
    }

    /**
     * Does as {@link #loadShared(Path, Communicator)}, and reports the progress of this rank's share on this thread.
     *
     * @param path this rank's copy of the file, index or folder
     * @param ranks the ranks; the tensors go to its device
     * @param progress the listener
     * @return the loaded weights, which the caller closes
     */
    Weights loadShared(Path path, Communicator ranks, Progress progress);

    /**
     * Maps weights that a process of this user {@linkplain Weights#share shares}. It reads no file and copies nothing, and
     * they stay valid when that process ends or is killed.
     *
     * @param name what they are shared as
     * @param device the one that they are on; its scope is charged for them
     * @return read-only weights, which the caller closes and may share on
     * @throws CheckpointException if nobody shares the name, it is on another device, or no holder gives a sound answer
     *     within five seconds
     * @since 1.1
     */
    Weights attach(String name, Device device);

    /**
     * Saves tensors as one file, and waits until that is durable. Whatever happens meanwhile, the path holds either its
     * old contents or all of the new. It does not wait for work on a stream, so wait for that first.
     *
     * @param path the file
     * @param tensors by name; on any devices, and with any strides
     * @param metadata text to keep with them, or an empty map
     * @throws IllegalArgumentException if the format cannot hold a name or a data type
     * @throws dev.hotbay.core.DiskFullException if there is no room for both the old file and the new
     */
    default void save(Path path, Map<String, Tensor> tensors, Map<String, String> metadata) {
        save(path, tensors, metadata, Progress.NONE);
    }

    /**
     * Does as {@link #save(Path, Map, Map)}, and reports progress on this thread.
     *
     * @param path the file
     * @param tensors by name; on any devices, and with any strides
     * @param metadata text to keep with them, or an empty map
     * @param progress the listener
     */
    void save(Path path, Map<String, Tensor> tensors, Map<String, String> metadata, Progress progress);
}
