package dev.hotbay.itests.onnx;

import static dev.hotbay.dlpack.DataType.FLOAT32;
import static dev.hotbay.dlpack.DataType.INT64;
import static dev.hotbay.shared.onnx.OnnxGraph.DYNAMIC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.device.Tensor;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.ModelOptions;
import dev.hotbay.shared.onnx.OnnxGraph;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What ONNX Runtime holds is charged, limited and shared. */
class ModelMemoryTest extends OnnxFixture {
    private static final int SIDE = 1024;
    private static final long MATRIX_BYTES = 4 * MIB;

    /** The library packs the first, which it takes from the allocator, and keeps the second on its own heap. */
    @ParameterizedTest
    @ValueSource(strings = {"MatMul", "Add"})
    void weightsAreChargedOnceAndMustFitTheQuota(String operator) {
        OnnxGraph graph = withMatrix(operator, 1);
        Model model = open(graph);
        assertThat(scope.usedBytes()).isBetween(MATRIX_BYTES, MATRIX_BYTES + MIB / 4);
        model.close();
        assertThat(scope.usedBytes()).isZero();

        scope.setQuota(MATRIX_BYTES / 2);
        assertThatThrownBy(() -> open(graph)).isInstanceOf(QuotaExceededException.class);
        assertThat(scope.usedBytes()).isZero();
    }

    /** The smallest is granted and then cancelled. The others are refused, and the last fits no machine. */
    @ParameterizedTest
    @ValueSource(longs = {1L << 21, 1L << 31, 1L << 44})
    void aRunPastItsQuotaFailsAloneAndLeavesNothing(long elements) throws Exception {
        Model model = open(countingTo());
        Map<String, Tensor> small = Map.of("shape", longs(1000));
        Map<String, Tensor> large = Map.of("shape", longs(elements));
        long idle = scope.usedBytes();
        scope.setQuota(idle + MIB);

        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<? extends Future<?>> clients = IntStream.range(0, 4)
                    .mapToObj(client -> threads.submit(() -> {
                        for (int run = 0; run < 5; run++) {
                            if ((run + client) % 2 == 0) {
                                assertThatThrownBy(() -> model.run(large)).isInstanceOf(QuotaExceededException.class);
                            } else {
                                assertThat(floats(model, small)).containsExactly(1000);
                            }
                        }
                    }))
                    .toList();
            for (Future<?> client : clients) {
                client.get();
            }
        }
        assertThat(scope.usedBytes()).isEqualTo(idle);
    }

    @Test
    void aRunThatFitsNoMachineFailsWithoutAQuota() {
        Model model = open(countingTo());

        assertThatThrownBy(() -> model.run(Map.of("shape", longs(1L << 50))))
                .isInstanceOf(MemoryExhaustedException.class);
        assertThat(floats(model, Map.of("shape", longs(3)))).containsExactly(3);
    }

    /** ONNX Runtime would fold the transposition of a constant, and pack what it multiplies by. */
    @Test
    void modelsReadSharedWeightsInPlaceAndSeeAnUpdate() {
        Weights weights = load("w", 2, SIDE, SIDE);
        Map<String, Tensor> inputs = Map.of("x", tensor(filled(SIDE, 1), 1, SIDE));
        long before = scope.usedBytes();
        ModelOptions options = ModelOptions.defaults().withWeights(weights);
        List<Model> models = List.of(
                open(withMatrix("MatMul", 1), options),
                open(
                        new OnnxGraph()
                                .input("x", FLOAT32, 1, SIDE)
                                .input("w", FLOAT32, SIDE, SIDE)
                                .add(OnnxGraph.INITIALIZER, external("w", "absent.bin", 0, SIDE, SIDE))
                                .node("Transpose", List.of("w"), "turned")
                                .node("MatMul", List.of("x", "turned"), "y")
                                .output("y", FLOAT32, 1, SIDE),
                        options));

        assertThat(models).allSatisfy(model -> assertThat(floats(model, inputs)).containsOnly(2 * SIDE));
        assertThat(scope.usedBytes() - before).isLessThan(MIB / 4);
        weights.tensor("w").write(filled(SIDE * SIDE, 3));
        assertThat(models).allSatisfy(model -> assertThat(floats(model, inputs)).containsOnly(3 * SIDE));
    }

    @Test
    void aSharedWeightOfAnotherShapeIsRefused() {
        ModelOptions options = ModelOptions.defaults().withWeights(load("w", 2, SIDE, 2));

        assertThatThrownBy(() -> open(withMatrix("MatMul", 1), options))
                .isInstanceOf(ModelException.class)
                .hasMessageContainingAll("'w'", "float32[1024, 2]", "float32[1024, 1024]");
    }

    @Test
    void aModelsWorkersAreJavaThreadsThatEndWithIt() {
        Model model = open(withMatrix("MatMul", 1), ModelOptions.defaults().withThreads(4));

        assertThat(floats(model, Map.of("x", tensor(filled(64 * SIDE, 1), 64, SIDE))))
                .containsOnly(SIDE);
        List<Thread> workers = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("hotbay-onnx"))
                .toList();
        assertThat(workers).hasSize(3).allMatch(Thread::isDaemon);
        model.close();
        assertThat(workers).noneMatch(Thread::isAlive);
    }

    @Test
    void externalDataServesBesideSharedWeights() throws IOException {
        Model model = open(table(1000), ModelOptions.defaults().withWeights(load("scale", 2, 1)));

        assertThat(floats(model, Map.of("rows", longs(0, 999)))).containsExactly(0, 84);
    }

    @Test
    @EnabledIfEnvironmentVariable(named = "HOTBAY_TEST_FULL", matches = "1", disabledReason = "It copies 2.5 GiB")
    void aModelOfMoreThanTwoGibibytes() throws IOException {
        long elements = 5L << 27;
        Model model = open(table(elements));

        assertThat(floats(model, Map.of("rows", longs(0, elements - 1)))).containsExactly(0, 42);
        assertThat(scope.usedBytes()).isGreaterThanOrEqualTo(4 * elements);
    }

    /** Looks rows up in a table of external data, whose last element is 42. */
    private OnnxGraph table(long elements) throws IOException {
        Files.createDirectory(folder.resolve("data"));
        try (var file = new RandomAccessFile(folder.resolve("data/table.bin").toFile(), "rw")) {
            file.seek(4096 + 4 * (elements - 1));
            file.writeInt(Integer.reverseBytes(Float.floatToIntBits(42)));
        }
        return new OnnxGraph()
                .input("rows", INT64, DYNAMIC)
                .add(OnnxGraph.INITIALIZER, external("table", "data/table.bin", 4096, elements))
                .weight("scale", new float[] {1}, 1)
                .node("Gather", List.of("table", "rows"), "found")
                .node("Mul", List.of("found", "scale"), "y")
                .output("y", FLOAT32, DYNAMIC);
    }

    private Weights load(String name, float value, long... shape) {
        Path file = folder.resolve("weights.safetensors");
        Checkpoints checkpoints = HOTBAY.service(Checkpoints.class);
        try (Tensor tensor = host.allocate(FLOAT32, shape)) {
            tensor.write(filled((int) tensor.layout().elementCount(), value));
            checkpoints.save(file, Map.of(name, tensor), Map.of());
        }
        return own(checkpoints.load(file, host));
    }

    /** Sums as many ones as its input says. */
    private static OnnxGraph countingTo() {
        return new OnnxGraph()
                .input("shape", INT64, 1)
                .weight("one", new float[] {1}, 1)
                .node("Expand", List.of("one", "shape"), "ones")
                .node("ReduceSum", List.of("ones"), "y")
                .output("y", FLOAT32, 1);
    }

    private static OnnxGraph withMatrix(String operator, float value) {
        return new OnnxGraph()
                .input("x", FLOAT32, DYNAMIC, SIDE)
                .weight("w", filled(SIDE * SIDE, value), SIDE, SIDE)
                .node(operator, List.of("x", "w"), "y")
                .output("y", FLOAT32, DYNAMIC, SIDE);
    }

    private static float[] filled(int length, float value) {
        float[] values = new float[length];
        Arrays.fill(values, value);
        return values;
    }
}
