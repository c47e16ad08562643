package dev.hotbay.checkpoint;

import org.osgi.annotation.versioning.ProviderType;

/**
 * Weights on offer to this user's other processes. It ends when it is closed, or its weights are.
 *
 * @since 1.1
 */
@ProviderType
public interface Offer extends AutoCloseable {
    /** {@return what {@link Checkpoints#attach} finds it by} */
    String name();

    /** {@return whether it is of a copy, as the weights were not in {@linkplain LoadPlan#shareable() shareable} memory} */
    boolean isCopy();

    /** Withdraws this offer. What has been attached stays valid. Closing twice is harmless. */
    @Override
    void close();
}
