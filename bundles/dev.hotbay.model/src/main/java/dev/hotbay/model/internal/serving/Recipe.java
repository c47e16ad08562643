package dev.hotbay.model.internal.serving;

import dev.hotbay.model.ModelOptions;
import dev.hotbay.model.internal.session.SharedWeights;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A model's options, made independent of the caller's handles. */
record Recipe(@Nullable SharedWeights weights, @Nullable WarmUp warmUp, int threads, boolean evictable)
        implements AutoCloseable {
    static Recipe of(ModelOptions options) {
        WarmUp warmUp = options.warmUp().isEmpty() ? null : WarmUp.copyOf(options.warmUp());
        return new Recipe(
                options.weights().map(SharedWeights::new).orElse(null),
                warmUp,
                options.threads(),
                options.isEvictable());
    }

    Recipe share() {
        return new Recipe(weights == null ? null : weights.share(), warmUp, threads, evictable);
    }

    Set<String> weightNames() {
        return weights == null ? Set.of() : weights.names();
    }

    @Override
    public void close() {
        if (weights != null) {
            weights.close();
        }
    }
}
