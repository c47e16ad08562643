package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectThrows;
import static dev.hotbay.conformance.internal.Trial.MIB;
import static dev.hotbay.conformance.internal.Trial.PATIENCE;
import static dev.hotbay.dlpack.DataType.FLOAT32;
import static dev.hotbay.dlpack.DataType.INT64;
import static dev.hotbay.shared.onnx.OnnxGraph.DYNAMIC;

import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.model.Model;
import dev.hotbay.model.Models;
import dev.hotbay.model.Outputs;
import dev.hotbay.model.spi.Engine;
import dev.hotbay.shared.onnx.OnnxGraph;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A model gives the right answer on the device's tensors, in a stream's order and within its quota. */
final class ModelChecks {
    private static final int COPIES_AHEAD = 8;

    private final Trial trial;
    private final Device device;
    private final Model model;
    private final boolean direct;

    private ModelChecks(Trial trial) throws IOException {
        this.trial = trial;
        device = trial.device();
        // Even on an accelerator, the engine reads the shape on the host.
        Path file = new OnnxGraph()
                .input("x", FLOAT32, 1, 2)
                .input("shape", INT64, 2)
                .weight("w", new float[] {1, 2, 3, 4}, 2, 2)
                .node("MatMul", List.of("x", "w"), "row")
                .node("Expand", List.of("row", "shape"), "y")
                .output("y", FLOAT32, DYNAMIC, 2)
                .write(trial.folder().resolve("check.onnx"));
        try {
            model = trial.own(trial.service(Models.class).open(file, device));
        } catch (UnavailableException absent) {
            throw new Trial.Skipped(String.valueOf(absent.getMessage()));
        }
        direct = !device.isHost() && trial.services(Engine.class).stream().anyMatch(this::bindsTheDevice);
        String where = direct ? "on " + device.kind() + " memory" : "on the host";
        trial.route(model.stats().engine().orElse("the engine") + " " + where
                + (direct || device.isHost() ? "" : ", staged"));
    }

    static List<Check> all() {
        return List.of(
                check("model.computes-within-its-quota", ModelChecks::computes),
                check("model.runs-in-stream-order", ModelChecks::streamOrder),
                check("model.vendor-runs-on-device-memory", ModelChecks::onDevice));
    }

    private static Check check(String name, Consumer<ModelChecks> body) {
        return Check.of(name, trial -> body.accept(new ModelChecks(trial)));
    }

    private void computes() {
        device.scope().setQuota(device.scope().usedBytes() + 64L * MIB);
        Map<String, Tensor> tooLarge = Map.of("x", row(1, 1), "shape", shape(1L << 30));
        expectThrows(
                "A run of 8 GiB",
                QuotaExceededException.class,
                () -> model.run(tooLarge).close());

        try (Outputs outputs = model.run(Map.of("x", row(1, 10), "shape", shape(2)))) {
            expectEqual(
                    "The output's device",
                    device.id(),
                    outputs.tensor("y").device().id());
            expectEqual(
                    "A new output",
                    new float[] {31, 42, 31, 42},
                    outputs.tensor("y").toFloatArray());
        }
        Tensor own = row(0, 0);
        model.run(Map.of("x", row(10, 1), "shape", shape(1)), Map.of("y", own)).close();
        expectEqual("The caller's own output", new float[] {13, 24}, own.toFloatArray());
    }

    /** The inputs get their values behind a backlog, so a run that starts early has the wrong values or shape. */
    private void streamOrder() {
        DeviceStream stream = trial.stream();
        Tensor x = row(0, 0);
        Tensor rows = shape(3);
        Tensor laterX = row(2, 1);
        Tensor laterRows = shape(1);
        Tensor y = row(0, 0);
        Tensor copy = row(0, 0);

        var _ = new Backlog(trial, device).queue(stream, COPIES_AHEAD);
        stream.copy(laterX, x);
        stream.copy(laterRows, rows);
        Outputs outputs = trial.own(model.enqueue(stream, Map.of("x", x, "shape", rows), Map.of("y", y)));
        stream.copy(y, copy).await(PATIENCE);

        outputs.computed().await(PATIENCE);
        expectEqual("What later work read", new float[] {5, 8}, copy.toFloatArray());
    }

    private void onDevice() {
        if (!direct) {
            throw new Trial.Skipped("No vendor's library runs models on " + device.id()
                    + ", so they run on the host, and a device's tensors are staged."
                    + " For CUDA, set engine.onnx.library to a build for it.");
        }
        streamOrder();
        computes();
    }

    private boolean bindsTheDevice(Engine engine) {
        try {
            return engine.bindsDirectly(device);
        } catch (IllegalStateException _) {
            return false; // A revision on standby has not been started.
        }
    }

    private Tensor row(float first, float second) {
        Tensor row = trial.own(device.allocate(FLOAT32, 1, 2));
        row.write(new float[] {first, second});
        return row;
    }

    private Tensor shape(long rows) {
        Tensor shape = trial.own(device.allocate(INT64, 2));
        shape.write(new long[] {rows, 2});
        return shape;
    }
}
