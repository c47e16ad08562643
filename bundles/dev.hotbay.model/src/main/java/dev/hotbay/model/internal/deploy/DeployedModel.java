package dev.hotbay.model.internal.deploy;

import dev.hotbay.core.Completion;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelOptions;
import dev.hotbay.model.ModelStats;
import dev.hotbay.model.Outputs;
import dev.hotbay.model.TensorSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A deployed model as its users get it. Only the removal of its file closes it. */
record DeployedModel(Model model) implements Model {
    @Override
    public String name() {
        return model.name();
    }

    @Override
    public Device device() {
        return model.device();
    }

    @Override
    public List<TensorSpec> inputs() {
        return model.inputs();
    }

    @Override
    public List<TensorSpec> outputs() {
        return model.outputs();
    }

    @Override
    public ModelStats stats() {
        return model.stats();
    }

    @Override
    public Outputs run(Map<String, Tensor> inputs, Map<String, Tensor> outputs, Duration timeout) {
        return model.run(inputs, outputs, timeout);
    }

    @Override
    public Outputs submit(Map<String, Tensor> inputs, Map<String, Tensor> outputs, Duration timeout) {
        return model.submit(inputs, outputs, timeout);
    }

    @Override
    public Outputs enqueue(
            DeviceStream stream, Map<String, Tensor> inputs, Map<String, Tensor> outputs, Duration timeout) {
        return model.enqueue(stream, inputs, outputs, timeout);
    }

    @Override
    public Completion replace(Path file) {
        return model.replace(file);
    }

    @Override
    public Completion replace(Path file, ModelOptions options) {
        return model.replace(file, options);
    }

    @Override
    public void close() {
        // Other bundles use it too.
    }
}
