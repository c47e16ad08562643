package dev.hotbay.checkpoint;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Tensor;
import dev.hotbay.storage.Route;
import java.util.List;
import java.util.Map;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A checkpoint's tensors on a device, in one allocation, each aligned to 256 bytes.
 *
 * <p>They may still be loading. Every method but {@link #loaded()} and {@link #close()} waits for the load, and throws
 * its failure if it failed.
 */
@ProviderType
public interface Weights extends Leasable, AutoCloseable {
    /** {@return the end of the load} */
    Completion loaded();

    /**
     * Finds a tensor.
     *
     * @param name which one
     * @return a tensor that all callers share, and that only these weights close; a view of it, or its {@code retain},
     *     outlives them
     * @throws IllegalArgumentException if there is none of that name
     */
    Tensor tensor(String name);

    /** {@return every {@link #tensor} by its name, in the order of {@link #contents()}} */
    Map<String, Tensor> tensors();

    /** {@return each tensor's name, and its type and shape as loaded, in the order of their bytes in the files} */
    List<TensorInfo> contents();

    /** {@return the metadata of the checkpoint that they were last loaded or updated from} */
    Map<String, String> metadata();

    /** {@return the sum of the tensors' sizes} */
    long byteSize();

    /** {@return the way that the bytes came from the files} */
    Route route();

    /**
     * Does as {@link #update(Checkpoint, Progress)}, with no listener.
     *
     * @param source another version of the model
     * @since 1.1
     */
    default void update(Checkpoint source) {
        update(source, Progress.NONE);
    }

    /**
     * Reads other values into these tensors, with the slices and conversions of their load. It is checked and ordered as
     * {@link Checkpoint#readInto(Map, LoadPlan, Progress)} is, and fails likewise.
     *
     * @param source another version of the model; it may have further tensors only if the load left some out
     * @param progress the listener, which is called on this thread
     * @throws IllegalStateException if these weights are shared, attached, closed, or being updated by another thread
     * @since 1.1
     */
    void update(Checkpoint source, Progress progress);

    /**
     * Offers them to this user's other processes, which {@linkplain Checkpoints#attach attach} them by a name. From now on
     * they refuse updates in place. Any holder of the same memory may offer the same name.
     *
     * <p>Weights that were neither attached nor loaded by a {@linkplain LoadPlan#shareable() shareable} plan are copied
     * once, without waiting for work on a stream. The copy is charged to their scope until their last offer ends.
     *
     * @param name 1 to 64 ASCII letters, digits, dots, underscores and hyphens, which begin with a letter or a digit
     * @return the offer, which also ends when these weights are closed
     * @throws CheckpointException if other memory has the name
     * @throws dev.hotbay.core.UnavailableException if their device cannot share memory
     * @since 1.1
     */
    Offer share(String name);

    /**
     * Takes another hold on the same memory for another scope, so that a model can outlive the application that loaded
     * it. To give a load to a scope without waiting for it, load onto {@code device.in(scope)} instead.
     *
     * @param scope the new owner
     * @return weights that outlive these and their scope
     */
    Weights retain(Scope scope);

    /**
     * Holds the bytes of every tensor, for code that has their addresses. The tensors still close with these weights.
     * Queued work that holds the weights counts as reading them all.
     *
     * @return a lease that the caller must close
     * @throws IllegalStateException if these weights are closed
     * @since 1.1
     */
    @Override
    Lease lease();

    /** Closes the tensors, and cancels a load that is under way without waiting for it. Closing twice is harmless. */
    @Override
    void close();
}
