package dev.hotbay.safetensors.internal;

import static dev.hotbay.safetensors.internal.format.Samples.entry;
import static dev.hotbay.safetensors.internal.format.Samples.pattern;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.TensorPart;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PlanTest extends CheckpointFixture {
    private static final int MIB = 1 << 20;

    @Test
    void aPlanChoosesSlicesAndConvertsAndTheContentsSaySo() throws IOException {
        LoadPlan plan = LoadPlan.all()
                .filter(name -> !name.equals("left out"))
                .split("w"::equals, 1, 1, 2)
                .convert(DataType.FLOAT32);
        List<Long> left = new ArrayList<>();
        try (Weights weights = checkpoints.load(small(), device, plan, (done, total) -> left.add(total - done))) {
            assertThat(weights.contents())
                    .map(info -> info.name() + " " + info.dtype() + " " + info.layout())
                    .containsExactly("ids I8 int8[3]", "w F32 float32[2, 1]", "nibbles F4 float4_e2m1fn[2]");
            assertThat(weights.tensor("w").toFloatArray()).containsExactly(2, -0.5f);
            assertThat(weights.tensors().values()).allMatch(tensor -> tensor.address() % 256 == 0);
            assertThat(weights.byteSize()).isEqualTo(12);
        }
        assertThat(left).startsWith(6L).endsWith(0L);
    }

    @Test
    void aPlanThatDoesNotFitIsRefusedBeforeAnythingIsAllocated() throws IOException {
        Path path = small();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> checkpoints.load(path, device, LoadPlan.of(List.of("w", "absent"))))
                .withMessageContaining("absent");
        assertThatIndexOutOfBoundsException()
                .isThrownBy(() -> checkpoints.load(path, device, LoadPlan.all().split(_ -> true, 1, 0, 2)))
                .withMessageContainingAll("axis 1", "ids");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> checkpoints.load(path, device, LoadPlan.all().split(_ -> true, 0, 0, 2)))
                .withMessageContainingAll("nibbles", "split a byte");
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        checkpoints.load(path, device, LoadPlan.all().map(part -> part.convert(DataType.FLOAT32))))
                .withMessageContainingAll("ids", "float32");
        assertThatIllegalArgumentException().isThrownBy(() -> LoadPlan.all().convert(DataType.INT8));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> LoadPlan.all().split(_ -> true, 0, 2, 2));
        try (Weights later = checkpoints.loadAsync(path, device, LoadPlan.of(List.of("absent")))) {
            assertThatIllegalArgumentException().isThrownBy(later::tensors);
        }
        assertThat(device.scope().peakBytes()).isZero();
    }

    @Test
    void boxesOfEverySortMatchViewsOfTheWhole() throws IOException {
        var random = new Random(5);
        // Rows that are read together, rows that are read one by one, and more than a scratch buffer of each.
        for (long[] shape : new long[][] {{4, 5, 6}, {3, 4, 300_001}, {2, 5000, 3000}}) {
            int bytes = (int) (shape[0] * shape[1] * shape[2]);
            Path path = write(
                    "m",
                    pattern(bytes + 1),
                    entry("x", "U8", "[]", 0, 1),
                    entry("t", "F8_E5M2", Arrays.toString(shape), 1, bytes + 1));
            try (Weights whole = checkpoints.load(path, device)) {
                for (int round = 0; round < (bytes < MIB ? 100 : 8); round++) {
                    checkRandomBox(
                            random, path, whole.tensor("t"), round % 2 == 0 ? DataType.FLOAT8_E5M2 : DataType.FLOAT32);
                }
            }
        }
    }

    @Test
    void aColumnSliceOf64MebibytesTakesFewReadsAndLittleScratch() throws IOException {
        Path path = sparse("U8", 8192, 32768);
        Scope tenant = rig.scopes().named("tenant");
        Device own = device.in(tenant);
        LoadPlan plan = LoadPlan.all().split(_ -> true, 1, 3, 4);
        try (tenant;
                Checkpoint checkpoint = checkpoints.open(path, own)) {
            checkpoints.load(path, own, plan).close(); // Classes are read too.
            long before = readCalls();
            try (Tensor columns = checkpoint.read("t", 1, 24576, 32768);
                    Tensor last = columns.select(0, 8191)) {
                assertThat(readCalls() - before).isLessThan(150);
                assertThat(last.toByteArray()).hasSize(8192).endsWith(0, 0x5A);
            }
            before = readCalls();
            checkpoints.load(path, own, plan).close();
            assertThat(readCalls() - before).isLessThan(150);
            assertThat(tenant.peakBytes()).isEqualTo(64 * MIB);
        }
        assertThat(device.scope().peakBytes()).isLessThanOrEqualTo((64 + 24) * MIB);
    }

    @Test
    void rowSlicesAndThinColumnsReadNoGaps() throws IOException {
        try (Checkpoint checkpoint = checkpoints.open(sparse("U8", 4096, 65536), device)) {
            long before = ioCounter("rchar");
            checkpoint.read("t", 0, 16, 32).close();
            checkpoint.read("t", 1, 5, 9).close();
            assertThat(ioCounter("rchar") - before).isBetween(1L * MIB, 3L * MIB);
        }
    }

    @Test
    void thousandsOfSmallTensorsAreConvertedInFewReads() throws IOException {
        String[] entries = IntStream.range(0, 5000)
                .mapToObj(n -> entry("t" + n, "BF16", "[3]", 6L * n, 6L * n + 6))
                .toArray(String[]::new);
        Path path = write("m", pattern(30_000), entries);
        LoadPlan plan = LoadPlan.all().convert(DataType.FLOAT32);
        try (Weights stored = checkpoints.load(path, device);
                Weights converted = checkpoints.load(path, device, plan);
                Tensor expected = device.allocate(DataType.FLOAT32, 3)) {
            for (TensorInfo info : stored.contents()) {
                stored.tensor(info.name()).convertTo(expected);
                assertThat(converted.tensor(info.name()).toByteArray()).isEqualTo(expected.toByteArray());
            }
        }
        long before = readCalls();
        checkpoints.load(path, device, plan).close();
        assertThat(readCalls() - before).isLessThan(100);
    }

    @Test
    void closingCancelsAConversionAndFreesItsScratch() throws IOException {
        var started = new CompletableFuture<Void>();
        var gate = new CompletableFuture<Void>();
        LoadPlan plan = LoadPlan.all().convert(DataType.FLOAT32);
        Weights weights = checkpoints.loadAsync(sparse("F8_E5M2", 8192, 8192), device, plan, (done, _) -> {
            if (done > 0) {
                started.complete(null);
                gate.join();
            }
        });
        started.join();
        weights.close();
        gate.complete(null);
        assertThatIllegalStateException().isThrownBy(weights.loaded()::await);
    }

    @Test
    void weightsKeepNothingOfThePlansFunctions() throws Exception {
        Predicate<String> names = "w"::equals;
        var watched = new WeakReference<>(names);
        try (Weights weights =
                checkpoints.loadAsync(small(), device, LoadPlan.all().split(names, 0, 0, 2))) {
            names = null;
            assertThat(weights.tensor("w").shape()).containsExactly(1, 3);
            for (int tries = 0; tries < 100 && !watched.refersTo(null); tries++) {
                System.gc();
                Thread.sleep(10);
            }
            assertThat(watched.refersTo(null)).isTrue();
        }
    }

    private void checkRandomBox(Random random, Path path, Tensor whole, DataType type) {
        UnaryOperator<TensorPart> box = part -> part.convert(type);
        LoadPlan plan = LoadPlan.of(List.of("t")).map(box);
        Tensor view = whole;
        for (int axis = 0; axis < 3; axis++) {
            int cut = axis;
            long size = whole.shape()[axis];
            long start = random.nextInt(3) == 0 ? 0 : random.nextLong(size);
            long end = random.nextBoolean() ? size : start + 1 + random.nextLong(Math.min(size - start, 20));
            plan = plan.map(part -> part.slice(cut, start, end));
            try (Tensor wider = view) {
                view = wider.slice(axis, start, end);
            }
        }
        try (Tensor part = view;
                Tensor expected = device.allocate(type, part.shape());
                Weights weights = checkpoints.load(path, device, plan)) {
            part.convertTo(expected);
            assertThat(weights.tensor("t").layout()).isEqualTo(expected.layout());
            assertThat(weights.tensor("t").segment().mismatch(expected.segment()))
                    .as("%s", part)
                    .isNegative();
        }
    }

    private Path small() throws IOException {
        return write(
                "small.safetensors",
                new byte[] {1, 2, 3, 0, 0, 0x40, 0, 0, (byte) 0xB8, 9, 0x21},
                entry("ids", "I8", "[3]", 0, 3),
                entry("w", "F8_E5M2", "[2,3]", 3, 9),
                entry("left out", "U8", "[1]", 9, 10),
                entry("nibbles", "F4", "[2]", 10, 11));
    }

    private static long readCalls() throws IOException {
        return ioCounter("syscr");
    }

    /** The kernel's own count, for the whole process. */
    private static long ioCounter(String name) throws IOException {
        return Files.readAllLines(Path.of("/proc/self/io")).stream()
                .filter(line -> line.startsWith(name + ": "))
                .mapToLong(line -> Long.parseLong(line.substring(name.length() + 2)))
                .findFirst()
                .orElseThrow();
    }
}
