package dev.hotbay.model.internal.session;

import dev.hotbay.core.Completion;
import dev.hotbay.device.Tensor;
import dev.hotbay.model.Outputs;
import dev.hotbay.model.TensorSpec;
import dev.hotbay.shared.text.Text;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The outputs of a run that has succeeded. */
final class RunOutputs implements Outputs {
    private final List<TensorSpec> specs;
    private final Tensor[] all;

    /** Null where the caller gave its own. */
    private final @Nullable Tensor[] made;

    private volatile boolean closed;

    RunOutputs(List<TensorSpec> specs, Tensor[] all, @Nullable Tensor[] made) {
        this.specs = specs;
        this.all = all;
        this.made = made;
    }

    static void closeAll(@Nullable Tensor[] tensors) {
        for (Tensor tensor : tensors) {
            if (tensor != null) {
                tensor.close();
            }
        }
    }

    @Override
    public Completion computed() {
        return Completion.done();
    }

    @Override
    public Tensor tensor(String name) {
        checkOpen();
        for (int index = 0; index < all.length; index++) {
            if (specs.get(index).name().equals(name)) {
                return all[index];
            }
        }
        throw new IllegalArgumentException("The model has no output named %s. Its outputs are %s."
                .formatted(Text.printable(name), Signature.list(specs)));
    }

    @Override
    public Map<String, Tensor> tensors() {
        checkOpen();
        Map<String, Tensor> byName = new LinkedHashMap<>();
        for (int index = 0; index < all.length; index++) {
            byName.put(specs.get(index).name(), all[index]);
        }
        return Collections.unmodifiableMap(byName);
    }

    @Override
    public void cancel() {
        // It has ended.
    }

    @Override
    public void close() {
        closed = true;
        closeAll(made);
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("These outputs are closed.");
        }
    }
}
