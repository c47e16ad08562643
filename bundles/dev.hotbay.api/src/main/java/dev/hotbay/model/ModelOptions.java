package dev.hotbay.model;

import dev.hotbay.checkpoint.Weights;
import dev.hotbay.device.Tensor;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How to open a model. It is immutable: each {@code with} method gives a copy. */
public final class ModelOptions {
    private static final ModelOptions DEFAULTS = new ModelOptions(null, null, Map.of(), 0, true);
    private static final int MOST_THREADS = 1024;

    private final @Nullable String name;
    private final @Nullable Weights weights;
    private final Map<String, Tensor> warmUp;
    private final int threads;
    private final boolean evictable;

    private ModelOptions(
            @Nullable String name,
            @Nullable Weights weights,
            Map<String, Tensor> warmUp,
            int threads,
            boolean evictable) {
        this.name = name;
        this.weights = weights;
        this.warmUp = warmUp;
        this.threads = threads;
        this.evictable = evictable;
    }

    /** {@return options for an evictable model with its file's stem as its name, and its file's own weights} */
    public static ModelOptions defaults() {
        return DEFAULTS;
    }

    /**
     * Names the model in messages, metrics and the shell.
     *
     * @param name which need not be unique
     * @return the new options
     */
    public ModelOptions withName(String name) {
        return new ModelOptions(Objects.requireNonNull(name, "name"), weights, warmUp, threads, evictable);
    }

    /**
     * Has the model read its weights from a checkpoint in memory, so that several models share one copy. Each tensor
     * takes the place of the model's weight of that name, and at least one must. The model holds the bytes, so the
     * caller may close the weights once it is open. They stay charged to their own scope.
     *
     * @param weights in the types and shapes that the model has
     * @return the new options
     */
    public ModelOptions withWeights(Weights weights) {
        return new ModelOptions(name, Objects.requireNonNull(weights, "weights"), warmUp, threads, evictable);
    }

    /**
     * Gives a request that the model must answer before it serves: when it is opened, and at each replacement or
     * change of engine. Without one, a replacement is warmed with ones in the shapes of an earlier run, and may fail at
     * that. The model keeps a copy, so the caller may close the tensors once it is open.
     *
     * @param inputs a tensor for each input
     * @return the new options
     */
    public ModelOptions withWarmUp(Map<String, Tensor> inputs) {
        return new ModelOptions(name, weights, Map.copyOf(inputs), threads, evictable);
    }

    /**
     * Sets how many threads work on one run.
     *
     * @param threads 1 for the caller's alone, which suits small models and many callers; 0 lets the engine choose
     * @return the new options
     * @throws IllegalArgumentException if it is negative, or above 1024
     */
    public ModelOptions withThreads(int threads) {
        if (threads < 0 || threads > MOST_THREADS) {
            throw new IllegalArgumentException("A model cannot run on %d threads. Give 1 to %d, or 0 for the default."
                    .formatted(threads, MOST_THREADS));
        }
        return new ModelOptions(name, weights, warmUp, threads, evictable);
    }

    /**
     * Says whether the model may be unloaded while it is idle and memory is short. Its next run loads it again.
     *
     * @param evictable false for a model that must always answer at once
     * @return the new options
     */
    public ModelOptions withEvictable(boolean evictable) {
        return new ModelOptions(name, weights, warmUp, threads, evictable);
    }

    /** {@return the name, if one was given} */
    public Optional<String> name() {
        return Optional.ofNullable(name);
    }

    /** {@return the weights, if any were given} */
    public Optional<Weights> weights() {
        return Optional.ofNullable(weights);
    }

    /** {@return the inputs of the warm-up; empty if none were given} */
    public Map<String, Tensor> warmUp() {
        return warmUp;
    }

    /** {@return how many threads work on one run; 0 if the engine chooses} */
    public int threads() {
        return threads;
    }

    /** {@return whether the model may be evicted} */
    public boolean isEvictable() {
        return evictable;
    }
}
