package com.example.embeddings;

import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.nio.file.Path;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.ConfigurationPolicy;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers a token with its row of an embedding table. When the configuration names another checkpoint, that one loads
 * beside the old and then takes its place, and no request fails or waits for the disk.
 */
@Component(immediate = true, configurationPid = "embeddings", configurationPolicy = ConfigurationPolicy.REQUIRE)
public final class EmbeddingServer implements LongFunction<float[]> {
    private static final Logger LOG = LoggerFactory.getLogger(EmbeddingServer.class);
    private static final String TABLE = "embedding.weight";
    private static final String SERVING = "serving";

    private final Checkpoints checkpoints;
    private final Scope models;
    private final Device device;
    private @Nullable Weights loading;

    /** The keys of {@code embeddings.cfg}. */
    public @interface Config {
        String checkpoint();
    }

    @Activate
    public EmbeddingServer(
            @Reference(name = "device") Device device,
            @Reference Checkpoints checkpoints,
            @Reference Scopes scopes,
            Config config) {
        this.checkpoints = checkpoints;
        // A named scope outlives this bundle, so its next revision serves from its first moment.
        this.models = scopes.named("embeddings");
        this.device = device.in(models);
        load(config);
    }

    @Override
    public float[] apply(long token) {
        try (Tensor row = row(token)) {
            return row.toFloatArray();
        }
    }

    /** A view holds its bytes by itself, so a swap may close the weights while the request still reads them. */
    private synchronized Tensor row(long token) {
        return models.kept(SERVING, Weights.class)
                .orElseThrow(() -> new IllegalStateException("No model has loaded yet."))
                .tensor(TABLE)
                .slice(0, token, token + 1);
    }

    @Modified
    synchronized void load(Config config) {
        cancelLoad();
        Path path = Path.of(config.checkpoint());
        Weights next = checkpoints.loadAsync(path, device);
        loading = next;
        next.loaded().stage().whenComplete((_, _) -> swapIn(next, path));
    }

    private synchronized void swapIn(Weights next, Path path) {
        if (!next.equals(loading)) {
            return; // It was cancelled.
        }
        try {
            Tensor table = next.tensor(TABLE); // This throws the failure of the load, if it failed.
            if (!table.dataType().equals(DataType.FLOAT32) || table.shape().length != 2) {
                throw new IllegalArgumentException(TABLE + " must be a float32 matrix, not " + table.layout() + ".");
            }
            models.keep(SERVING, next); // This closes the weights that had the key.
            loading = null;
            LOG.info("Serving {}", path);
        } catch (RuntimeException e) {
            cancelLoad();
            LOG.warn("Not serving {}: {}", path, e.getMessage());
        }
    }

    @Deactivate
    synchronized void cancelLoad() {
        Weights unwanted = loading;
        loading = null;
        if (unwanted != null) {
            unwanted.close();
        }
    }
}
