package dev.hotbay.itests.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.Hotbay;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.itests.Retry;
import dev.hotbay.itests.Upgrade;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.ModelOptions;
import dev.hotbay.model.Models;
import dev.hotbay.model.Outputs;
import dev.hotbay.model.spi.Engine;
import dev.hotbay.shared.onnx.OnnxGraph;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.osgi.framework.Bundle;

/** Models with a checkpoint's weights, and on an emulated accelerator. */
class ModelsOnDevicesTest {
    private static final int WIDTH = 1 << 16;

    @TempDir
    Path folder;

    private Hotbay hotbay;
    private Models models;
    private Device host;
    private Device cuda;

    @BeforeEach
    void start() {
        assumeTrue(Emulator.CUDA.isAvailable() || "true".equals(System.getenv("CI")), "Run cnf/setup/headers.sh.");
        Emulator.CUDA.reset();
        hotbay = Hotbay.start(Emulator.CUDA.settings());
        models = hotbay.service(Models.class);
        Scope scope = hotbay.service(Scopes.class).named("tenant");
        host = hotbay.service(Devices.class).get("host:0").in(scope);
        cuda = hotbay.service(Devices.class).get("cuda:0").in(scope);
    }

    @AfterEach
    void stop() {
        if (hotbay != null) {
            hotbay.close();
            assertThat(Emulator.CUDA.misuse()).isEmpty();
        }
    }

    @Test
    void modelsShareOneCopyOfWeightsThatTheyHoldThroughSwapsAndEvictions() {
        Path file = scaling(folder, 2);
        Weights weights = weights(host, "scale", 5);
        long once = host.scope().usedBytes();
        ModelOptions options = ModelOptions.defaults().withWeights(weights);
        try (Model first = models.open(file, host, options);
                Model second = models.open(file, host, options);
                Tensor x = filled(host, 1)) {
            assertThat(host.scope().usedBytes() - x.byteSize()).isLessThan(once + once / 10);
            weights.close();
            second.replace(scaling(folder, 3)).await();
            host.scope().setQuota(host.scope().usedBytes());
            assertThatThrownBy(() -> host.allocate(once)).isInstanceOf(QuotaExceededException.class);
            host.scope().setQuota(Long.MAX_VALUE);

            assertThat(first.stats().evictions()).isOne();
            assertThat(y(first, x)).containsOnly(5);
            assertThat(y(second, x)).containsOnly(5);
        }
        assertThat(host.scope().usedBytes()).isZero();
    }

    @Test
    void whatWasOpenWhenItsBundleWasRefreshedStillAnswers() throws Exception {
        Path path = scaling(folder, 2);
        Storage storage = hotbay.service(Storage.class);
        try (Model model = models.open(path, host);
                StorageFile file = storage.open(path, Storage.Mode.READ, host.scope());
                Tensor x = filled(host, 1);
                DeviceStream stream = host.newStream();
                Outputs outputs = model.run(Map.of("x", x))) {
            Bundle[] bundles = {Upgrade.find(hotbay, "model"), Upgrade.find(hotbay, "storage")};
            for (Bundle bundle : bundles) {
                bundle.update();
            }
            Upgrade.refresh(hotbay, bundles);

            assertThat(outputs.tensor("y").toFloatArray()).containsOnly(2);
            assertThat(model.stats().runs()).isOne();
            assertThatThrownBy(() -> model.enqueue(stream, Map.of("x", x), Map.of()))
                    .hasMessageContaining("is closed");
            assertThatThrownBy(() -> model.replace(path)).hasMessageContaining("is closed");
            assertThatThrownBy(() -> file.read(0, x, stream)).isInstanceOf(DriverGoneException.class);
            assertThatThrownBy(() -> file.read(0, x)).isInstanceOf(DriverGoneException.class);
        }
        assertThat(host.scope().usedBytes()).isZero();
    }

    @Test
    void aCheckpointWithNoWeightOfTheModelIsRefused() {
        try (Weights other = weights(host, "bias", 5)) {
            assertThatThrownBy(() -> models.open(
                            scaling(folder, 2), host, ModelOptions.defaults().withWeights(other)))
                    .isInstanceOf(ModelException.class)
                    .hasMessageContaining("which holds bias");
        }
        assertThat(host.scope().usedBytes()).isZero();
    }

    @Test
    void anAcceleratorsTensorsAndWeightsAreStagedInTheStreamsOrder() {
        try (Weights weights = weights(cuda, "scale", 5);
                Model model = models.open(
                        scaling(folder, 2), cuda, ModelOptions.defaults().withWeights(weights));
                Tensor source = filled(cuda, 2);
                Tensor x = filled(cuda, 0);
                Tensor between = filled(cuda, 0);
                DeviceStream stream = cuda.newStream()) {
            stream.copy(source, x);
            model.enqueue(stream, Map.of("x", x), Map.of("y", between)).close();
            try (Outputs outputs = model.enqueue(stream, Map.of("x", between), Map.of())) {
                assertThat(outputs.tensor("y").kind()).isEqualTo(MemoryKind.DEVICE);
                assertThat(outputs.tensor("y").toFloatArray()).containsOnly(50);
            }
        }
    }

    @Test
    void anEngineThatBindsADeviceGetsItsAddressesAndAStream() throws IOException {
        var engine = new CopyingEngine();
        hotbay.context().registerService(Engine.class, engine, null);
        try (Model model = models.open(Files.createFile(folder.resolve("empty.copy")), cuda);
                Tensor onDevice = filled(cuda, 4);
                Tensor onHost = filled(host, 6);
                Outputs outputs = model.run(Map.of("x", onDevice))) {
            assertThat(engine.stream).isNotZero();
            assertThat(engine.input).isEqualTo(onDevice.address());
            assertThat(outputs.tensor("y").address()).isEqualTo(engine.output);
            assertThat(y(model, onHost)).containsOnly(6);
            outputs.tensors()
                    .values()
                    .forEach(each -> assertThat(each.toFloatArray()).containsOnly(4));
        }
        Retry.within(
                Duration.ofSeconds(20),
                () -> assertThat(cuda.scope().usedBytes()).isZero());
    }

    /** y = x * scale. */
    static Path scaling(Path folder, float scale) {
        float[] values = new float[WIDTH];
        Arrays.fill(values, scale);
        return new OnnxGraph()
                .input("x", DataType.FLOAT32, WIDTH)
                .weight("scale", values, WIDTH)
                .node("Mul", List.of("x", "scale"), "y")
                .output("y", DataType.FLOAT32, WIDTH)
                .write(folder.resolve("scaling.onnx"));
    }

    static Tensor filled(Device device, float value) {
        float[] values = new float[WIDTH];
        Arrays.fill(values, value);
        Tensor tensor = device.allocate(DataType.FLOAT32, WIDTH);
        tensor.write(values);
        return tensor;
    }

    private Weights weights(Device device, String name, float value) {
        Path file = folder.resolve(name + ".safetensors");
        try (Tensor tensor = filled(host, value)) {
            hotbay.service(Checkpoints.class).save(file, Map.of(name, tensor), Map.of());
        }
        return hotbay.service(Checkpoints.class).load(file, device);
    }

    private static float[] y(Model model, Tensor x) {
        try (Outputs outputs = model.run(Map.of("x", x))) {
            return outputs.tensor("y").toFloatArray();
        }
    }
}
