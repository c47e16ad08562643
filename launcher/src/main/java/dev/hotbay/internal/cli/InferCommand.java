package dev.hotbay.internal.cli;

import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.internal.container.Container;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.ModelOptions;
import dev.hotbay.model.Models;
import dev.hotbay.model.Outputs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "infer", description = "Runs a model once. Tensors are matched by name.")
final class InferCommand implements Callable<Integer> {
    @Parameters(paramLabel = "MODEL", description = "An .onnx file.")
    Path file = Path.of("");

    @Option(names = "--input", required = true, paramLabel = "IN", description = "A safetensors file with its inputs.")
    Path input = Path.of("");

    @Option(names = "--output", paramLabel = "OUT", description = "Saves its outputs as a safetensors file.")
    @Nullable
    Path output;

    @Option(names = "--weights", paramLabel = "CHECKPOINT", description = "Weights to use in place of its own.")
    @Nullable
    Path weights;

    @Mixin
    StartOptions start = new StartOptions();

    @Mixin
    DeviceOption deviceOption = new DeviceOption();

    @Mixin
    JsonOption json = new JsonOption();

    @Override
    public Integer call() throws IOException {
        BadInputException.requireFile(file);
        if (output != null) {
            LoadCommand.checkTarget(output);
        }
        try (Container container = start.startUnmonitored()) {
            Checkpoints checkpoints = container.service(Checkpoints.class);
            Device device = deviceOption.choose(container, start);
            try (Weights inputs = checkpoints.load(input, device);
                    Model model = open(container.service(Models.class), checkpoints, device)) {
                long begun = System.nanoTime();
                try (Outputs outputs = model.run(inputs.tensors())) {
                    double seconds = (System.nanoTime() - begun) / 1e9;
                    if (output != null) {
                        checkpoints.save(output, outputs.tensors(), Map.of());
                    }
                    print(model, outputs.tensors(), seconds);
                }
            } catch (IllegalArgumentException e) {
                throw new BadInputException(e);
            }
        }
        return Main.DONE;
    }

    private Model open(Models models, Checkpoints checkpoints, Device device) {
        try (Weights shared = loadWeights(checkpoints, device)) {
            ModelOptions options = ModelOptions.defaults();
            return models.open(file, device, shared == null ? options : options.withWeights(shared));
        } catch (ModelException e) {
            throw new BadInputException(e);
        }
    }

    private @Nullable Weights loadWeights(Checkpoints checkpoints, Device device) {
        try (ProgressLine progress = new ProgressLine("Loading")) {
            return weights == null ? null : checkpoints.load(weights, device, progress);
        }
    }

    private void print(Model model, Map<String, Tensor> outputs, double seconds) throws IOException {
        Device device = model.device();
        String engine = model.stats().engine().orElse("");
        if (json.wanted()) {
            Terminal.json(out -> {
                Terminal.jsonArray(out, "outputs", outputs.entrySet(), each -> {
                    long[] shape = each.getValue().shape();
                    out.writeStringField("name", each.getKey());
                    out.writeStringField("type", each.getValue().dataType().name());
                    out.writeFieldName("shape");
                    out.writeArray(shape, 0, shape.length);
                });
                out.writeStringField("device", device.id());
                out.writeStringField("engine", engine);
                out.writeNumberField("seconds", seconds);
            });
            return;
        }
        List<List<String>> rows = new ArrayList<>();
        outputs.forEach((name, tensor) -> rows.add(
                List.of(name, tensor.dataType().name(), Arrays.toString(tensor.shape()), FirstValues.of(tensor))));
        Terminal.table(rows);
        Terminal.line(String.format(
                Locale.ROOT,
                "Ran %s for %s%s in %.1f ms, on the engine %s.",
                model.name(),
                device.id(),
                start.label(device.kind()),
                seconds * 1e3,
                engine));
        if (output != null) {
            Terminal.line("Saved the outputs to " + output + ".");
        }
    }
}
