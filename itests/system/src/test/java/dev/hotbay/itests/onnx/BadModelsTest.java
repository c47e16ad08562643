package dev.hotbay.itests.onnx;

import static dev.hotbay.dlpack.DataType.FLOAT32;
import static dev.hotbay.shared.onnx.OnnxGraph.DYNAMIC;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.hotbay.device.Tensor;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelException;
import dev.hotbay.shared.onnx.ElementTypes;
import dev.hotbay.shared.onnx.Message;
import dev.hotbay.shared.onnx.OnnxGraph;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the engine cannot serve gets an error that says why, and leaves nothing behind. */
class BadModelsTest extends OnnxFixture {
    private static final OnnxGraph ADDING = new OnnxGraph()
            .input("x", FLOAT32, DYNAMIC)
            .weight("w", new float[] {1, 2}, 2)
            .node("Add", List.of("x", "w"), "y")
            .output("y", FLOAT32, DYNAMIC);

    @ParameterizedTest
    @ValueSource(strings = {"", "version https://git-lfs.github.com/spec/v1\n", "{\"a\": 1}", "\0\0\0\0", "\b\n"})
    void aFileThatIsNoModel(String content) throws IOException {
        assertThatThrownBy(() -> open(content.getBytes(UTF_8)))
                .isInstanceOf(ModelException.class)
                .hasMessageContainingAll("bad.onnx", "no ONNX model");
    }

    @Test
    void everyTruncationIsRefusedAndDamageIsRefusedOrHarmless() throws IOException {
        byte[] whole = ADDING.toModel().toByteArray();
        for (int length = 0; length < whole.length; length++) {
            byte[] part = Arrays.copyOf(whole, length);
            assertThatThrownBy(() -> open(part)).isInstanceOf(ModelException.class);
        }
        Random random = new Random(1);
        int refused = 0;
        for (int round = 0; round < 60; round++) {
            byte[] damaged = whole.clone();
            damaged[random.nextInt(whole.length)] ^= (byte) (1 << random.nextInt(8));
            try {
                open(damaged).close();
            } catch (ModelException _) {
                refused++;
            }
        }
        assertThat(refused).isBetween(30, 59);
        assertThat(scope.usedBytes()).isZero();
    }

    @Test
    void anUnknownOperatorIsNamedWithoutTheSnapshotsFolder() {
        OnnxGraph graph = new OnnxGraph()
                .input("x", FLOAT32)
                .node("Frobnicate", List.of("x"), "y")
                .output("y", FLOAT32);

        assertThatThrownBy(() -> open(graph))
                .isInstanceOf(ModelException.class)
                .hasMessageContaining("Frobnicate")
                .hasMessageNotContaining("/hotbay-");
    }

    @Test
    void aWeightThatClaimsMoreThanItHasIsRefusedBeforeRoomIsMade() {
        OnnxGraph graph = new OnnxGraph().weight("w", new float[2], 1L << 40).output("w", FLOAT32, DYNAMIC);

        assertThatThrownBy(() -> open(graph))
                .isInstanceOf(ModelException.class)
                .hasMessageContaining("'w' lacks its data");
    }

    @Test
    void graphsNestedWithoutEnd() {
        OnnxGraph graph = new OnnxGraph();
        for (int depth = 0; depth < 2000; depth++) {
            graph = new OnnxGraph().node("If", List.of(), "y", new Message().add(6, graph.toGraph()));
        }
        OnnxGraph deep = graph;

        assertThatThrownBy(() -> open(deep)).isInstanceOf(ModelException.class).hasMessageContaining("nested");
    }

    static Stream<Arguments> valuesThatAreNoTensor() {
        Message floats = new Message().add(1, new Message().add(1, 1));
        return Stream.of(
                arguments("a tensor of strings", new Message().add(1, new Message().add(1, ElementTypes.STRING))),
                arguments("a sequence", new Message().add(4, new Message().add(1, floats))),
                arguments("a map", new Message().add(5, new Message().add(1, 7).add(2, floats))),
                arguments("an optional value", new Message().add(9, new Message().add(1, floats))));
    }

    @ParameterizedTest
    @MethodSource
    void valuesThatAreNoTensor(String found, Message type) {
        Message value = new Message().add(1, "odd").add(2, type);

        assertThatThrownBy(
                        () -> open(new OnnxGraph().add(OnnxGraph.INPUT, value).add(OnnxGraph.OUTPUT, value)))
                .isInstanceOf(ModelException.class)
                .hasMessageContainingAll("input 'odd' is " + found, "dense tensor");
        assertThat(scope.usedBytes()).isZero();
    }

    @Test
    void anOutputThatIsASequence() {
        Message floats = new Message().add(1, new Message().add(1, 1));
        OnnxGraph graph = new OnnxGraph()
                .input("x", FLOAT32)
                .node("SequenceConstruct", List.of("x"), "y")
                .add(
                        OnnxGraph.OUTPUT,
                        new Message().add(1, "y").add(2, new Message().add(4, new Message().add(1, floats))));

        assertThatThrownBy(() -> open(graph)).hasMessageContaining("output 'y' is a sequence");
    }

    /** The file exists each time, so only its place is wrong. */
    @ParameterizedTest
    @ValueSource(strings = {"../outside.bin", "a/../../outside.bin", "ABSOLUTE", "link.bin"})
    void externalDataOutsideTheFolder(String given) throws IOException {
        Path outside = Files.write(folder.resolve("outside.bin"), new byte[4000]);
        Path home = Files.createDirectories(folder.resolve("model/a")).getParent();
        Files.createSymbolicLink(home.resolve("link.bin"), outside);
        Message data = external("w", given.replace("ABSOLUTE", outside.toString()), 0, 1000);
        OnnxGraph inConstant = new OnnxGraph()
                .node(
                        "Constant",
                        List.of(),
                        "w",
                        new Message().add(1, "value").add(5, data).add(20, 4));

        for (OnnxGraph graph : List.of(new OnnxGraph().add(OnnxGraph.INITIALIZER, data), inConstant)) {
            Path file = graph.output("w", FLOAT32, 1000).write(home.resolve("model.onnx"));
            assertThatThrownBy(() -> MODELS.open(file, host))
                    .isInstanceOf(ModelException.class)
                    .hasMessageContaining("folder");
        }
    }

    @Test
    void aCacheMayLinkAModelAndItsDataIntoAnotherFolder() throws IOException {
        Path blobs = Files.createDirectory(folder.resolve("blobs"));
        Path home = Files.createDirectory(folder.resolve("snapshot"));
        OnnxGraph graph = new OnnxGraph()
                .add(OnnxGraph.INITIALIZER, external("y", "y.bin", 0, 100))
                .output("y", FLOAT32, 100);
        Files.createSymbolicLink(home.resolve("y.bin"), Files.write(blobs.resolve("1"), new byte[400]));
        Path file = Files.createSymbolicLink(home.resolve("model.onnx"), graph.write(blobs.resolve("2")));

        assertThat(floats(own(MODELS.open(file, host)), Map.of())).hasSize(100);
    }

    @Test
    void externalDataThatIsTooShort() throws IOException {
        Files.write(folder.resolve("w.bin"), new byte[100]);
        OnnxGraph graph = new OnnxGraph()
                .add(OnnxGraph.INITIALIZER, external("w", "w.bin", 0, 100_000))
                .output("w", FLOAT32, 100_000);

        assertThatThrownBy(() -> open(graph)).isInstanceOf(ModelException.class);
    }

    @Test
    void aRunThatTheLibraryRefusesLeavesTheModelServing() {
        Model model = open(new OnnxGraph()
                .input("x", FLOAT32, DYNAMIC)
                .input("z", FLOAT32, DYNAMIC)
                .node("Add", List.of("x", "z"), "y")
                .output("y", FLOAT32, DYNAMIC));
        Tensor z = tensor(new float[] {1, 2}, 2);
        Map<String, Tensor> good = Map.of("x", tensor(new float[] {1, 1}, 2), "z", z);

        assertThatThrownBy(() -> model.run(Map.of("x", tensor(new float[3], 3), "z", z)))
                .isInstanceOf(ModelException.class)
                .hasMessageContainingAll("Add", "broadcast");
        assertThatThrownBy(() -> model.run(good, Map.of("y", tensor(new float[1], 1))))
                .isInstanceOf(ModelException.class)
                .hasMessageContaining("hape");
        assertThat(floats(model, good)).containsExactly(2, 3);
    }

    private Model open(byte[] content) throws IOException {
        return own(MODELS.open(Files.write(folder.resolve("bad.onnx"), content), host));
    }
}
