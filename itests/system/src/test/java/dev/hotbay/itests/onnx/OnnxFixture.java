package dev.hotbay.itests.onnx;

import dev.hotbay.Hotbay;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelOptions;
import dev.hotbay.model.Models;
import dev.hotbay.model.Outputs;
import dev.hotbay.shared.onnx.Message;
import dev.hotbay.shared.onnx.OnnxGraph;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** The real engine in one Hotbay for all these tests, as each start maps another copy of its library. */
abstract class OnnxFixture {
    static final Hotbay HOTBAY = Hotbay.start();
    static final Models MODELS = HOTBAY.service(Models.class);
    static final long MIB = 1 << 20;

    private final List<AutoCloseable> owned = new ArrayList<>();

    @TempDir
    Path folder;

    Scope scope;
    Device host;

    @BeforeEach
    void openScope() {
        scope = own(HOTBAY.service(Scopes.class).named("onnx-test"));
        host = HOTBAY.service(Devices.class).get("host:0").in(scope);
    }

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable resource : owned.reversed()) {
            resource.close();
        }
    }

    /** A weight whose bytes are in another file. */
    static Message external(String name, String location, long offset, long... shape) {
        return OnnxGraph.tensor(name, DataType.FLOAT32, shape)
                .add(13, new Message().add(1, "location").add(2, location))
                .add(13, new Message().add(1, "offset").add(2, Long.toString(offset)))
                .add(14, 1);
    }

    static float[] floats(Model model, Map<String, Tensor> inputs) {
        try (Outputs outputs = model.run(inputs)) {
            return outputs.tensor("y").toFloatArray();
        }
    }

    <T extends AutoCloseable> T own(T resource) {
        owned.add(resource);
        return resource;
    }

    Model open(OnnxGraph graph) {
        return open(graph, ModelOptions.defaults());
    }

    Model open(OnnxGraph graph, ModelOptions options) {
        return own(MODELS.open(graph.write(folder.resolve("model.onnx")), host, options));
    }

    Tensor tensor(float[] values, long... shape) {
        Tensor tensor = own(host.allocate(DataType.FLOAT32, shape));
        tensor.write(values);
        return tensor;
    }

    Tensor longs(long... values) {
        Tensor tensor = own(host.allocate(DataType.INT64, values.length));
        tensor.write(values);
        return tensor;
    }
}
