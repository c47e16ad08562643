package dev.hotbay.itests.model;

import static dev.hotbay.itests.Command.hotbay;
import static dev.hotbay.itests.model.ModelsOnDevicesTest.filled;
import static dev.hotbay.itests.model.ModelsOnDevicesTest.scaling;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.itests.Command;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ModelCommandsTest {
    @TempDir
    Path folder;

    @Test
    void inferRunsAModelOrSaysWhatItExpected() {
        Path model = scaling(folder, 2);
        Path in = folder.resolve("in.safetensors");
        Path weights = folder.resolve("weights.safetensors");
        Path out = folder.resolve("out.safetensors");
        try (Hotbay hotbay = Hotbay.start()) {
            Checkpoints checkpoints = hotbay.service(Checkpoints.class);
            Device host = hotbay.service(Devices.class).get("host:0");
            try (Tensor threes = filled(host, 3)) {
                checkpoints.save(in, Map.of("x", threes), Map.of());
                checkpoints.save(weights, Map.of("scale", threes), Map.of());
            }

            Command.Result result = hotbay(
                            "infer", model, "--input", in, "--weights", weights, "--output", out, "--json")
                    .run()
                    .succeeds();
            assertThat(result.json("outputs"))
                    .singleElement()
                    .extracting("name", "type")
                    .containsExactly("y", "float32");
            assertThat(result.err()).isEmpty();
            try (Weights saved = checkpoints.load(out, host)) {
                assertThat(saved.tensor("y").toFloatArray()).containsOnly(9);
            }
        }
        assertThat(hotbay("infer", model, "--input", weights).run().refusal()).contains("scale", "x: float32[65536]");
        assertThat(hotbay("infer", in, "--input", in).run().refusal()).contains("Cannot load the model " + in);
    }

    @Test
    void serveDeploysSwapsAndRemovesAModelAndOutlastsHalfAFile() throws IOException {
        Path deploy = Files.createDirectory(folder.resolve("deploy"));
        Path file = scaling(deploy, 2);
        try (Command.Running server = hotbay("serve", "--deploy", deploy).start()) {
            server.awaitText("Serving the model");
            server.type(
                    "(($.context serviceReference dev.hotbay.model.Model) property model.name) concat _is_its_name");
            server.awaitText("scaling_is_its_name");

            Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 1000));
            server.awaitText("The earlier model goes on serving");
            scaling(deploy, 3);
            awaitModels(server, "scaling +host:0 +models +onnx \\S+ +2 ");
            Files.delete(file);
            awaitModels(server, "No model is open");
        }
    }

    private static void awaitModels(Command.Running server, String expected) {
        server.await(expected, () -> {
            try {
                server.type("hotbay:models");
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return Pattern.compile(expected).matcher(server.out()).find();
        });
    }
}
