package dev.hotbay.model;

import dev.hotbay.device.Device;
import java.nio.file.Path;
import java.util.List;
import org.osgi.annotation.versioning.ProviderType;

/** The service that opens models. It is there with or without an engine. */
@ProviderType
public interface Models {
    /**
     * Opens a model with the default options.
     *
     * @param file such as {@code ranker.onnx}
     * @param device where its new outputs are; its scope owns the model
     * @return a model that is ready to run
     */
    default Model open(Path file, Device device) {
        return open(file, device, ModelOptions.defaults());
    }

    /**
     * Opens a model from a private snapshot of its files, so the originals may change or go once this has returned.
     *
     * @param file such as {@code ranker.onnx}; external data is found beside it
     * @param device where its new outputs are; its scope owns the model, and is charged for what that allocates
     * @param options its name, its weights and the like
     * @return a model that is ready to run
     * @throws ModelException if the file cannot be read, is no model, or has an input or output that is no tensor
     * @throws dev.hotbay.core.QuotaExceededException if it does not fit the scope, even with idle models evicted
     * @throws dev.hotbay.core.UnavailableException if no engine serves such files, saying why
     */
    Model open(Path file, Device device, ModelOptions options);

    /** {@return the figures of every open model, in any scope, oldest first} */
    List<ModelStats> list();
}
