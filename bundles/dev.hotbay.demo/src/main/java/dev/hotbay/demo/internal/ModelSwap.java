package dev.hotbay.demo.internal;

import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelOptions;
import dev.hotbay.model.Models;
import dev.hotbay.model.Outputs;
import dev.hotbay.shared.concurrent.PlatformThreads;
import dev.hotbay.shared.onnx.OnnxGraph;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** Writes a small model, and swaps it for others while several threads run it. */
final class ModelSwap {
    private static final int THREADS = 4;
    private static final int SWAPS = 5;
    private static final int WIDTH = 64;

    private final AtomicLong runs = new AtomicLong();
    private final AtomicBoolean swapping = new AtomicBoolean(true);
    private final Model model;

    private ModelSwap(Model model) {
        this.model = model;
    }

    static void run(Models models, Device host, Path file, Report report) {
        long before = host.scope().usedBytes();
        try (Model model =
                models.open(write(file, 1), host, ModelOptions.defaults().withThreads(1))) {
            long runs = new ModelSwap(model).swapUnderLoad(file);
            report.step(
                    "Wrote an ONNX model, and swapped it on the host %d times during %d runs from %d threads: none failed, and no answer mixed two versions.",
                    SWAPS, runs, THREADS);
        }
        Report.check(host.scope().usedBytes() == before, "a closed model holds nothing");
    }

    /** Each version answers ones with its own number, in every element of both outputs. */
    private static Path write(Path file, int version) {
        float[] matrix = new float[WIDTH * WIDTH];
        Arrays.fill(matrix, (float) version / WIDTH);
        return new OnnxGraph()
                .input("x", DataType.FLOAT32, OnnxGraph.DYNAMIC, WIDTH)
                .weight("matrix", matrix, WIDTH, WIDTH)
                .weight("factor", new float[] {version}, 1)
                .node("MatMul", List.of("x", "matrix"), "product")
                .node("Mul", List.of("x", "factor"), "scaled")
                .output("product", DataType.FLOAT32, OnnxGraph.DYNAMIC, WIDTH)
                .output("scaled", DataType.FLOAT32, OnnxGraph.DYNAMIC, WIDTH)
                .write(file);
    }

    private long swapUnderLoad(Path file) {
        CompletableFuture<?>[] callers = new CompletableFuture<?>[THREADS];
        Arrays.setAll(
                callers,
                _ -> CompletableFuture.runAsync(this::call, task -> PlatformThreads.start("demo-caller", task)));
        CompletableFuture<Object> anyEnded = CompletableFuture.anyOf(callers);
        try {
            for (int version = 2; version <= 1 + SWAPS; version++) {
                long runsByThen = runs.get();
                Report.checkSoon(() -> runs.get() > runsByThen + THREADS || anyEnded.isDone(), "the model is run");
                model.replace(write(file, version)).await();
                Report.check(ask() == version, "the new version answers once the swap has ended");
            }
        } finally {
            swapping.set(false);
        }
        CompletableFuture.allOf(callers).join();
        return runs.get();
    }

    private void call() {
        while (swapping.get()) {
            var _ = ask();
            runs.incrementAndGet();
        }
    }

    /** Returns the version that answered. */
    private int ask() {
        float[] ones = new float[WIDTH];
        Arrays.fill(ones, 1);
        try (Tensor x = model.device().allocate(DataType.FLOAT32, 1, WIDTH)) {
            x.write(ones);
            try (Outputs outputs = model.run(Map.of("x", x))) {
                float[] scaled = outputs.tensor("scaled").toFloatArray();
                Report.check(Arrays.equals(scaled, outputs.tensor("product").toFloatArray()), "one version answers");
                return (int) scaled[0];
            }
        }
    }
}
