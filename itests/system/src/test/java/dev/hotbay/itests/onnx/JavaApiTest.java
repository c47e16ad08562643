package dev.hotbay.itests.onnx;

import static dev.hotbay.dlpack.DataType.FLOAT32;
import static dev.hotbay.dlpack.DataType.INT64;
import static dev.hotbay.shared.onnx.OnnxGraph.DYNAMIC;
import static dev.hotbay.shared.onnx.OnnxGraph.attribute;
import static org.assertj.core.api.Assertions.assertThat;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.model.Model;
import dev.hotbay.model.Outputs;
import dev.hotbay.model.TensorSpec;
import dev.hotbay.shared.onnx.ElementTypes;
import dev.hotbay.shared.onnx.Message;
import dev.hotbay.shared.onnx.OnnxGraph;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Hotbay gives, bit for bit, what ONNX Runtime's own Java API gives. */
class JavaApiTest extends OnnxFixture {
    private static final List<long[]> SHAPES = List.of(new long[] {3, 5}, new long[] {0, 4}, new long[] {7, 1});

    private final Random random = new Random(1);

    /** Each type goes in, and comes out, of a cast, so that a wrong number for it would change the values. */
    @ParameterizedTest
    @CsvSource({
        "float32, FLOAT", "float64, DOUBLE", "float16, FLOAT16", "bfloat16, BFLOAT16", "bool, BOOL",
        "int8, INT8", "int16, INT16", "int32, INT32", "int64, INT64", "uint8, UINT8"
    })
    void everyTypeThatBothTake(String name, OnnxJavaType theirs) throws Exception {
        DataType type = DataType.of(name);
        for (long[] declared : List.of(new long[] {DYNAMIC, DYNAMIC}, new long[0])) {
            Model model = open(new OnnxGraph()
                    .input("x", type, declared)
                    .node("Cast", List.of("x"), "wide", attribute("to", ElementTypes.code(DataType.FLOAT64)))
                    .node("Transpose", List.of("x"), "y")
                    .output("wide", DataType.FLOAT64, declared)
                    .output("y", type, declared));
            for (long[] shape : declared.length == 0 ? List.of(declared) : SHAPES) {
                Tensor x = own(host.allocate(type, shape));
                byte[] bytes = new byte[(int) x.byteSize()];
                random.nextBytes(bytes);
                for (int at = 0; at < bytes.length && type.equals(DataType.BOOL); at++) {
                    bytes[at] &= 1;
                }
                x.write(bytes);
                assertSameAnswers(model, Map.of("x", x), Map.of("x", theirs));
            }
        }
    }

    /** The Java API cannot make these, so the graph does: both read them back as floats, and Hotbay also feeds them. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "uint16",
                "uint32",
                "uint64",
                "float8_e4m3fn",
                "float8_e4m3fnuz",
                "float8_e5m2",
                "float8_e5m2fnuz",
                "float8_e8m0fnu",
                "int4",
                "uint4",
                "int2",
                "uint2"
            })
    void everyTypeThatOnlyTheLibraryTakes(String name) throws Exception {
        DataType type = DataType.of(name);
        Message narrow = attribute("to", ElementTypes.code(type));
        Message widen = attribute("to", ElementTypes.code(FLOAT32));
        Map<String, Tensor> inputs = Map.of("x", tensor(new float[] {1, -1, 2, 0.5f, 7, 3, 100}, 7));
        Model encode = open(new OnnxGraph()
                .input("x", FLOAT32, DYNAMIC)
                .node("Cast", List.of("x"), "y", narrow)
                .output("y", type, DYNAMIC));
        Model decode = open(new OnnxGraph()
                .input("x", type, DYNAMIC)
                .node("Cast", List.of("x"), "y", widen)
                .output("y", FLOAT32, DYNAMIC));
        Model both = open(new OnnxGraph()
                .input("x", FLOAT32, DYNAMIC)
                .node("Cast", List.of("x"), "narrow", narrow)
                .node("Cast", List.of("narrow"), "y", widen)
                .output("y", FLOAT32, DYNAMIC));

        assertSameAnswers(both, inputs, Map.of("x", OnnxJavaType.FLOAT));
        Tensor encoded = own(encode.run(inputs)).tensor("y");
        assertThat(encoded.dataType()).isEqualTo(type);
        assertThat(floats(decode, Map.of("x", encoded))).isEqualTo(floats(both, inputs));
    }

    @Test
    void outputsWhoseShapeDependsOnTheData() throws Exception {
        Model model = open(new OnnxGraph()
                .input("x", FLOAT32, DYNAMIC)
                .node("NonZero", List.of("x"), "y")
                .output("y", INT64, 1, DYNAMIC));

        for (float[] values : List.of(new float[] {0, 1, 0, 2}, new float[] {0, 0}, new float[] {5})) {
            assertSameAnswers(model, Map.of("x", tensor(values, values.length)), Map.of("x", OnnxJavaType.FLOAT));
        }
    }

    @Test
    void outputsThatAreAnInputOrAWeightAreCopies() throws Exception {
        Model model = open(new OnnxGraph()
                .input("x", FLOAT32, 2)
                .weight("w", new float[100], 100)
                .output("x", FLOAT32, 2)
                .output("w", FLOAT32, 100));
        Tensor x = tensor(new float[] {1, 2}, 2);

        assertSameAnswers(model, Map.of("x", x), Map.of("x", OnnxJavaType.FLOAT));
        Outputs first = own(model.run(Map.of("x", x)));
        first.tensor("x").fill((byte) 1);
        first.tensor("w").fill((byte) 1);
        assertThat(x.toFloatArray()).containsExactly(1, 2);
        assertThat(own(model.run(Map.of("x", x))).tensor("w").toFloatArray()).containsOnly(0);
    }

    @Test
    void aModelDescribesItsAxesAndAnOpenRank() {
        Message batch = new Message().add(1, new Message().add(2, "batch")).add(1, new Message().add(1, 3));
        Model model = open(new OnnxGraph()
                .add(
                        OnnxGraph.INPUT,
                        floatValue("named", new Message().add(1, 1).add(2, batch)))
                .add(OnnxGraph.INPUT, floatValue("open", new Message().add(1, 1)))
                .input("скаляр", INT64)
                .node("Relu", List.of("named"), "y")
                .output("y", FLOAT32, DYNAMIC, 3));

        assertThat(model.inputs())
                .map(TensorSpec::toString)
                .containsExactly("named: float32[batch, 3]", "open: float32[...]", "скаляр: int64[]");
    }

    /** The system's loader must not hand the application's copy of the Java API the engine's library. */
    @Test
    void theJavaApiKeepsItsOwnLibrary() throws IOException {
        open(new OnnxGraph().input("x", FLOAT32).output("x", FLOAT32));
        OrtEnvironment.getEnvironment();

        assertThat(Files.readString(Path.of("/proc/self/maps"))).contains("hotbay-onnxruntime-", "/libonnxruntime.so");
        assertThat(NativeLibrary.loaded("libonnxruntime.so.1").orElseThrow().name())
                .doesNotContain("hotbay-onnxruntime-");
    }

    private static Message floatValue(String name, Message tensorType) {
        return new Message().add(1, name).add(2, new Message().add(1, tensorType));
    }

    /** Hotbay goes first, which also turns the telemetry of the Java API's library off. */
    private void assertSameAnswers(Model model, Map<String, Tensor> inputs, Map<String, OnnxJavaType> types)
            throws OrtException {
        Outputs ours = own(model.run(inputs));
        Map<String, Tensor> given = new HashMap<>();
        ours.tensors().forEach((name, tensor) -> {
            given.put(name, own(host.allocate(tensor.dataType(), tensor.shape())));
            given.get(name).fill((byte) 0x55);
        });
        model.run(inputs, given).close();

        OrtEnvironment environment = OrtEnvironment.getEnvironment();
        Map<String, OnnxTensor> feeds = new HashMap<>();
        for (var input : inputs.entrySet()) {
            byte[] content = input.getValue().toByteArray();
            ByteBuffer bytes = ByteBuffer.allocateDirect(content.length)
                    .order(ByteOrder.nativeOrder())
                    .put(content)
                    .flip();
            feeds.put(
                    input.getKey(),
                    own(OnnxTensor.createTensor(
                            environment, bytes, input.getValue().shape(), types.get(input.getKey()))));
        }
        try (OrtSession session =
                        environment.createSession(folder.resolve("model.onnx").toString());
                OrtSession.Result theirs = session.run(feeds)) {
            assertThat(ours.tensors().keySet()).containsExactlyElementsOf(session.getOutputNames());
            for (var output : theirs) {
                OnnxTensor expected = (OnnxTensor) output.getValue();
                for (Tensor actual : List.of(ours.tensor(output.getKey()), given.get(output.getKey()))) {
                    assertThat(actual.shape()).isEqualTo(expected.getInfo().getShape());
                    assertThat(ByteBuffer.wrap(actual.toByteArray()))
                            .isEqualTo(
                                    expected.getInfo().getNumElements() == 0
                                            ? ByteBuffer.allocate(0)
                                            : expected.getByteBuffer());
                }
            }
        }
    }
}
