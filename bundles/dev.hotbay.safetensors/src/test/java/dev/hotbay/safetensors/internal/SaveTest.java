package dev.hotbay.safetensors.internal;

import static dev.hotbay.safetensors.internal.format.Samples.entry;
import static dev.hotbay.safetensors.internal.format.Samples.pattern;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SaveTest extends CheckpointFixture {
    @Test
    void viewsAreSavedByTheirValuesAndWidestFirst() {
        Path path = folder.resolve("m.safetensors");
        try (Buffer bytes = device.upload(MemorySegment.ofArray(new int[] {0, 1, 2, 3, 4, 5}));
                Tensor reversed =
                        bytes.tensor(8, Layout.strided(DataType.INT32, new long[] {2, 3}, new long[] {3, -1}));
                Tensor repeated = bytes.tensor(4, Layout.strided(DataType.UINT8, new long[] {3}, new long[] {0}));
                Tensor pairs = bytes.tensor(DataType.of("float4_e2m1fn_x2"), 2, 3)) {
            checkpoints.save(path, Map.of("a", repeated, "b", pairs, "c", reversed), Map.of("\"k\"\n", "v"));
        }
        try (Weights weights = checkpoints.load(path, device)) {
            assertThat(weights.contents()).map(TensorInfo::name).containsExactly("c", "a", "b");
            assertThat(weights.tensor("c").toIntArray()).containsExactly(2, 1, 0, 5, 4, 3);
            assertThat(weights.tensor("a").toByteArray()).containsExactly(1, 1, 1);
            assertThat(weights.tensor("b").shape()).containsExactly(2, 6);
            assertThat(weights.metadata()).isEqualTo(Map.of("\"k\"\n", "v"));
        }
    }

    @Test
    void anOpenCheckpointKeepsReadingTheFileThatASaveReplaced() throws IOException {
        Path path = write("m.safetensors", pattern(4), entry("t", "U8", "[4]", 0, 4));
        try (Checkpoint old = checkpoints.open(path, device)) {
            checkpoints.save(path, Map.of(), Map.of());
            try (Tensor tensor = old.read("t");
                    Weights fresh = checkpoints.load(path, device)) {
                assertThat(tensor.toByteArray()).isEqualTo(pattern(4));
                assertThat(fresh.contents()).isEmpty();
            }
        }
    }

    @Test
    void aSaveThatIsRefusedOrFailsLeavesTheOldFileAlone() throws IOException {
        Path path = Files.writeString(folder.resolve("m.safetensors"), "old");
        try (Tensor plain = device.allocate(DataType.UINT8, 2);
                Tensor complex = device.allocate(DataType.COMPLEX128, 1);
                Tensor halfByte = device.allocate(DataType.FLOAT4_E2M1FN, 3)) {
            Map.of("__metadata__", plain, "\uD800", plain, "n".repeat(4097), plain, "z", complex, "h", halfByte)
                    .forEach((name, tensor) -> assertThatIllegalArgumentException()
                            .isThrownBy(() -> checkpoints.save(path, Map.of(name, tensor), Map.of())));
            assertThatIllegalStateException()
                    .isThrownBy(() -> checkpoints.save(path, Map.of("t", plain), Map.of(), (done, _) -> {
                        if (done > 0) {
                            throw new IllegalStateException("cancelled");
                        }
                    }));
        }
        assertThat(path).hasContent("old");
        assertThat(folder.toFile().list()).containsExactly("m.safetensors");
    }
}
