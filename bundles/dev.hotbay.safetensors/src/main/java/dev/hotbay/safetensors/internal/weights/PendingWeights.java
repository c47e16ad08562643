package dev.hotbay.safetensors.internal.weights;

import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.Offer;
import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.spi.MemoryHolder;
import dev.hotbay.shared.concurrent.PendingResult;
import dev.hotbay.storage.Route;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Weights that another thread is loading. */
public final class PendingWeights implements Weights, MemoryHolder {
    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
    private final Completion loaded = Completion.of(ended);
    private final PendingResult<LoadedWeights> result = new PendingResult<>(LoadedWeights::close);

    /** Runs the load on this thread. Closing cancels it, at its next report of progress. */
    public void run(Function<Progress, LoadedWeights> load, Progress progress) {
        try {
            LoadedWeights weights = load.apply((done, total) -> {
                checkOpen();
                progress.advanced(done, total);
            });
            if (!result.accept(weights)) {
                checkOpen();
            }
            ended.complete(null);
        } catch (RuntimeException | Error e) {
            ended.completeExceptionally(e);
        }
    }

    @Override
    public Completion loaded() {
        return loaded;
    }

    @Override
    public Tensor tensor(String name) {
        return await().tensor(name);
    }

    @Override
    public Map<String, Tensor> tensors() {
        return await().tensors();
    }

    @Override
    public List<TensorInfo> contents() {
        return await().contents();
    }

    @Override
    public Map<String, String> metadata() {
        return await().metadata();
    }

    @Override
    public long byteSize() {
        return await().byteSize();
    }

    @Override
    public Route route() {
        return await().route();
    }

    @Override
    public void update(Checkpoint source, Progress progress) {
        await().update(source, progress);
    }

    @Override
    public Offer share(String name) {
        return await().share(name);
    }

    @Override
    public Weights retain(Scope scope) {
        return await().retain(scope);
    }

    @Override
    public Lease lease() {
        return await().lease();
    }

    @Override
    public Leasable heldMemory() {
        return await().heldMemory();
    }

    @Override
    public void close() {
        result.close();
    }

    private void checkOpen() {
        if (result.isClosed()) {
            throw new IllegalStateException("The weights were closed before they had loaded.");
        }
    }

    private LoadedWeights await() {
        loaded.await();
        return Objects.requireNonNull(result.get());
    }
}
