package dev.hotbay.model;

import dev.hotbay.core.Completion;
import dev.hotbay.device.Tensor;
import java.util.Map;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The tensors that one run gives. New ones belong to the model's scope, and outlive the model and its engine.
 *
 * <p>Those of a submitted or queued run may still be to come. {@link #tensor} and {@link #tensors()} then wait for the
 * run, and throw its failure if it failed.
 */
@ProviderType
public interface Outputs extends AutoCloseable {
    /** {@return the end of the run} */
    Completion computed();

    /**
     * Finds an output.
     *
     * @param name which one
     * @return the caller's own tensor, or a new one that closes with these outputs; a view of it, or its
     *     {@code retain}, outlives them
     * @throws IllegalArgumentException if there is none of that name
     * @throws IllegalStateException if these outputs are closed
     */
    Tensor tensor(String name);

    /** {@return every {@link #tensor} by its name, in the model's order} */
    Map<String, Tensor> tensors();

    /**
     * Stops the run, without waiting: before it starts, or else between two operators. It then fails with a
     * {@link java.util.concurrent.CancellationException}. A run that has ended stays as it is.
     */
    void cancel();

    /**
     * Closes the new tensors, now or when the run ends. It neither cancels the run nor closes the caller's own tensors.
     * Closing twice is harmless.
     */
    @Override
    void close();
}
