package dev.hotbay.itests.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.emulators.Emulator;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Plans and updates on an accelerator, whose memory the host cannot convert in place. */
@Timeout(120)
class PlannedLoadTest {
    private static final int ROWS = 48;
    private static final int COLUMNS = 64;

    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ASCEND"})
    void aGraphOverARanksSlicesSeesAnUpdate(Emulator vendor) {
        LoadPlan plan = LoadPlan.all()
                .split(_ -> true, 1, 3, 4)
                .map(part -> part.name().equals("converted") ? part.convert(DataType.FLOAT32) : part);
        try (var stack = new EmulatedStack(vendor, Map.of())) {
            Checkpoints checkpoints = stack.hotbay.service(Checkpoints.class);
            try (Weights weights = checkpoints.load(version(stack, 0), stack.device, plan);
                    Checkpoint next = checkpoints.open(version(stack, 5000), stack.device);
                    Tensor output = stack.device.allocate(DataType.FLOAT32, ROWS, COLUMNS / 4);
                    DeviceStream stream = stack.device.newStream();
                    Capture capture = stream.beginCapture()) {
                stream.copy(weights.tensor("converted"), output);
                try (Graph graph = capture.end()) {
                    graph.replay(stream);
                    weights.update(next);
                    assertThat(widened(output.toFloatArray())).isEqualTo(lastColumns(0));
                    graph.replay(stream).await();
                }
                assertThat(widened(output.toFloatArray())).isEqualTo(lastColumns(5000));
                assertThat(weights.tensor("kept").toDoubleArray()).isEqualTo(lastColumns(5000));
            }
        }
    }

    @Test
    void anIsolatedScopesValuesDoNotStayInTheScratchMemory() {
        try (var stack = new EmulatedStack(Emulator.CUDA, Map.of("storage.direct", "off"));
                Scope tenant = stack.hotbay.service(Scopes.class).isolated("tenant");
                Checkpoint checkpoint = stack.hotbay.service(Checkpoints.class).open(version(stack, 1), stack.device);
                Tensor secret = stack.device.in(tenant).allocate(DataType.FLOAT32, ROWS, COLUMNS);
                Tensor ordinary = stack.device.allocate(DataType.FLOAT32, ROWS, COLUMNS)) {
            for (Tensor target : new Tensor[] {ordinary, secret}) {
                checkpoint.readInto(
                        Map.of("converted", target), LoadPlan.all().convert(DataType.FLOAT32), Progress.NONE);
                try (Buffer reused = stack.device.allocatePinned(ROWS * COLUMNS * Double.BYTES)) {
                    assertThat(reused.toDoubleArray()[99]).isEqualTo(target.equals(secret) ? 0 : 100);
                }
            }
        }
    }

    /** Two matrices that count up from a number. */
    private Path version(EmulatedStack stack, int first) {
        Path path = folder.resolve(first + ".safetensors");
        try (Tensor matrix =
                stack.hotbay.service(Devices.class).get("host:0").allocate(DataType.FLOAT64, ROWS, COLUMNS)) {
            matrix.write(IntStream.range(first, first + ROWS * COLUMNS)
                    .asDoubleStream()
                    .toArray());
            stack.hotbay.service(Checkpoints.class).save(path, Map.of("converted", matrix, "kept", matrix), Map.of());
        }
        return path;
    }

    private static double[] lastColumns(int first) {
        return IntStream.range(0, ROWS * COLUMNS)
                .filter(index -> index % COLUMNS >= COLUMNS * 3 / 4)
                .mapToDouble(index -> first + index)
                .toArray();
    }

    private static double[] widened(float[] values) {
        return IntStream.range(0, values.length)
                .mapToDouble(index -> values[index])
                .toArray();
    }
}
