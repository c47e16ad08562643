package dev.hotbay.bench.internal.workers;

import dev.hotbay.bench.internal.peers.Callers;
import dev.hotbay.bench.internal.peers.ModelCase;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelOptions;
import dev.hotbay.model.Models;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One thread's runs of a model, into tensors of its own. */
final class ModelWork implements Callers.Request {
    private final Model model;
    private final Map<String, Tensor> inputs;
    private final Map<String, Tensor> outputs;

    private ModelWork(Model model, ModelCase work) {
        this.model = model;
        inputs = tensors(work.inputs());
        outputs = tensors(work.outputs());
    }

    static void compare(Worker worker) throws IOException {
        ModelCase work = ModelCase.named(worker.arguments.text("case"));
        Path file = Path.of(worker.arguments.text("file"));
        try (Model model = worker.service(Models.class)
                .open(file, worker.device(), ModelOptions.defaults().withThreads(1))) {
            List<ModelWork> requests = Stream.generate(() -> new ModelWork(model, work))
                    .limit(work.threads())
                    .toList();
            try (Callers callers = new Callers(requests)) {
                worker.runBesidePeers(worker.sampler().add("hotbay", callers::run), callers::digest);
            }
            for (ModelWork request : requests) {
                request.inputs.values().forEach(Tensor::close);
                request.outputs.values().forEach(Tensor::close);
            }
        }
    }

    @Override
    public void run() {
        model.run(inputs, outputs).close();
    }

    @Override
    public double digest() {
        return outputs.values().stream()
                .mapToDouble(output -> ModelCase.digest(output.toFloatArray()))
                .sum();
    }

    private Map<String, Tensor> tensors(List<ModelCase.Value> values) {
        Map<String, Tensor> tensors = new HashMap<>();
        for (ModelCase.Value value : values) {
            Tensor tensor = model.device().allocate(value.isFloat() ? DataType.FLOAT32 : DataType.INT64, value.shape());
            if (value.isFloat()) {
                tensor.write(value.asFloats());
            } else {
                tensor.write(value.asLongs());
            }
            tensors.put(value.name(), tensor);
        }
        return tensors;
    }
}
