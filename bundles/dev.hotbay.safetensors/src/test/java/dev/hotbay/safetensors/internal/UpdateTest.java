package dev.hotbay.safetensors.internal;

import static dev.hotbay.safetensors.internal.format.Samples.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.storage.StorageException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class UpdateTest extends CheckpointFixture {
    private static final String BIAS = entry("b", "U8", "[2]", 0, 2);
    private static final String MATRIX = entry("w", "F8_E5M2", "[2,2]", 2, 6);
    private static final byte[] OLD = {1, 2, 0x3C, 0x40, 0x42, 0x44}; // 1, 2, 3, 4
    private static final byte[] NEW = {3, 4, 0x45, 0x46, 0x47, 0x48}; // 5, 6, 7, 8
    private static final int MIB = 1 << 20;

    @Test
    void aCapturedGraphSeesTheSameSlicesOfTheNewVersion() throws IOException {
        LoadPlan plan = LoadPlan.all().split("w"::equals, 1, 1, 2).convert(DataType.FLOAT32);
        try (Weights weights = checkpoints.loadAsync(version("old", OLD), device, plan);
                Weights retained = weights.retain(device.scope());
                Checkpoint next = checkpoints.open(version("new", NEW), device);
                Tensor output = device.allocate(DataType.FLOAT32, 2);
                DeviceStream stream = device.newStream();
                Capture capture = stream.beginCapture()) {
            long address = weights.tensor("w").address();
            stream.copy(weights.tensor("w"), output);
            try (Graph graph = capture.end()) {
                graph.replay(stream).await();
                assertThat(output.toFloatArray()).containsExactly(2, 4);
                weights.update(next);
                graph.replay(stream).await();
            }
            assertThat(output.toFloatArray()).containsExactly(6, 8);
            assertThat(weights.tensor("w").address()).isEqualTo(address);
            assertThat(retained.tensor("b").toByteArray()).containsExactly(3, 4);
            assertThat(retained.metadata()).containsEntry("version", "new");
        }
    }

    @Test
    void anyMismatchIsFoundBeforeTheFirstByte() throws IOException {
        for (LoadPlan plan : List.of(
                LoadPlan.all(), LoadPlan.all().split("w"::equals, 0, 0, 2).convert(DataType.FLOAT32))) {
            try (Weights weights = checkpoints.load(version("old", OLD), device, plan)) {
                assertRefused(weights, write("a", new byte[2], BIAS), "\"w\" is missing");
                assertRefused(weights, write("b", NEW, BIAS, entry("w", "I8", "[2,2]", 2, 6)), "int8");
                assertRefused(weights, write("c", NEW, BIAS, entry("w", "F8_E5M2", "[4,1]", 2, 6)), "[4, 1]");
                assertRefused(weights, write("d", NEW, BIAS, MATRIX, entry("more", "U8", "[0]", 6, 6)), "more");
            }
        }
    }

    @Test
    void chosenWeightsAndLiveTensorsTakeOnlyTheirOwn() throws IOException {
        try (Weights bias = checkpoints.load(version("old", OLD), device, LoadPlan.of(List.of("b")));
                Checkpoint next = checkpoints.open(version("new", NEW), device);
                Tensor wide = device.allocate(DataType.FLOAT64, 2, 3);
                Tensor columns = wide.slice(1, 1, 3);
                Tensor transposed = columns.permute(1, 0)) {
            bias.update(next);
            assertThat(bias.tensor("b").toByteArray()).containsExactly(3, 4);
            wide.fill((byte) 0);
            assertThatThrownBy(() -> next.readInto(Map.of("w", transposed))).isInstanceOf(CheckpointException.class);
            next.readInto(Map.of("w", transposed), LoadPlan.all().convert(DataType.FLOAT64), Progress.NONE);
            assertThat(wide.toDoubleArray()).containsExactly(0, 5, 7, 0, 6, 8);
        }
    }

    @Test
    void anIsolatedTensorThatAPlainScopeRetainsLeavesNothingInScratchMemory() throws IOException {
        try (Scope tenant = rig.scopes().isolated("tenant");
                Checkpoint next = checkpoints.open(version("new", NEW), device);
                Tensor plain = device.allocate(DataType.FLOAT32, 2, 2);
                Tensor secret = device.in(tenant).allocate(DataType.FLOAT32, 2, 2);
                Tensor retained = secret.retain(device.scope())) {
            assertThat(scratchAfterUpdating(plain, next)).containsExactly(0x45, 0x46, 0x47, 0x48);
            assertThat(scratchAfterUpdating(retained, next)).containsOnly(0);
            assertThat(secret.toFloatArray()).containsExactly(5, 6, 7, 8);
        }
    }

    private byte[] scratchAfterUpdating(Tensor target, Checkpoint next) {
        next.readInto(Map.of("w", target), LoadPlan.all().convert(DataType.FLOAT32), Progress.NONE);
        try (Buffer reused = device.allocate(4)) {
            return reused.toByteArray();
        }
    }

    @Test
    void aReadOnlyOrClosedTargetStopsAllOfIt() throws IOException {
        try (Weights weights = checkpoints.load(version("old", OLD), device);
                Checkpoint next = checkpoints.open(version("new", NEW), device)) {
            Tensor fixed = weights.tensor("w").asReadOnly();
            Tensor closed = weights.tensor("w").reshape(2, 2);
            closed.close();
            try (fixed) {
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> next.readInto(Map.of("b", weights.tensor("b"), "w", fixed)))
                        .withMessageContaining("read-only");
            }
            assertThatIllegalStateException()
                    .isThrownBy(() -> next.readInto(Map.of("b", weights.tensor("b"), "w", closed)));
            assertThat(weights.tensor("b").toByteArray()).containsExactly(1, 2);
        }
    }

    @Test
    void workQueuedBeforeAnUpdateSeesTheOldValues() throws Exception {
        var gate = new CompletableFuture<Void>();
        try (Weights weights = checkpoints.load(version("old", OLD), device);
                Checkpoint next = checkpoints.open(version("new", NEW), device);
                Tensor output = device.allocate(DataType.UINT8, 2);
                DeviceStream stream = device.newStream()) {
            stream.enqueueHost(List.of(), gate::join);
            stream.copy(weights.tensor("b"), output);
            Thread updater = Thread.ofVirtual().start(() -> weights.update(next));
            try {
                Backoff.SLEEPING.until(() -> updater.getState().name().endsWith("WAITING"), Duration.ofSeconds(30));
                assertThatIllegalStateException()
                        .isThrownBy(() -> weights.update(next))
                        .withMessageContaining("being updated");
            } finally {
                gate.complete(null);
            }
            updater.join();
            stream.synchronize();
            assertThat(output.toByteArray()).containsExactly(1, 2);
            assertThat(weights.tensor("b").toByteArray()).containsExactly(3, 4);
        }
    }

    @Test
    void workThatHoldsTheWeightsThemselvesIsWorkOnTheirTensors() throws IOException {
        var gate = new CompletableFuture<Void>();
        try (Weights weights = checkpoints.loadAsync(version("old", OLD), device);
                DeviceStream stream = device.newStream()) {
            stream.enqueueHost(List.of(weights), gate::join);
            try {
                assertThat(weights.tensor("b").queuedWork()).hasSize(1);
            } finally {
                gate.complete(null);
            }
            stream.synchronize();
        }
    }

    @Test
    void aFailurePartWaySaysSoAndAnotherUpdateMendsIt() throws IOException {
        Path path = sparse("F8_E5M2", 4096, 8192);
        try (Weights weights = checkpoints.load(path, device, LoadPlan.all().convert(DataType.FLOAT32));
                Checkpoint next = checkpoints.open(path, device);
                Tensor lastRow = weights.tensor("t").select(0, 4095);
                var file = new RandomAccessFile(path.toFile(), "rw")) {
            lastRow.fill((byte) 1);
            long length = file.length();
            file.setLength(20 * MIB);
            assertThatThrownBy(() -> weights.update(next))
                    .isInstanceOf(HotbayException.class)
                    .hasMessageContainingAll("part-way", "truncated")
                    .hasCauseInstanceOf(StorageException.class);
            assertThat(lastRow.toByteArray()).containsOnly(1);
            file.setLength(length);
            weights.update(next);
            assertThat(lastRow.toByteArray()).containsOnly(0);
            assertThat(device.scope().peakBytes()).isLessThanOrEqualTo((128 + 24) * MIB);
        }
    }

    @Test
    void aPlainUpdateTakesNoMemoryAndOutlastsTheWeightsClosing() throws IOException {
        Path path = sparse(128 * MIB);
        Weights weights = checkpoints.load(path, device);
        try (Checkpoint next = checkpoints.open(path, device);
                Tensor last = weights.tensor("t").select(0, 128 * MIB - 1)) {
            last.fill((byte) 0);
            weights.update(next, (_, _) -> weights.close());
            assertThat(last.toByteArray()).containsExactly(0x5A);
            assertThat(device.scope().peakBytes()).isEqualTo(128 * MIB);
            assertThatIllegalStateException().isThrownBy(() -> weights.update(next));
        }
    }

    private Path version(String name, byte[] data) throws IOException {
        return write(name, data, "'__metadata__':{'version':'" + name + "'}", BIAS, MATRIX);
    }

    private void assertRefused(Weights weights, Path other, String word) {
        try (Checkpoint next = checkpoints.open(other, device)) {
            assertThatThrownBy(() -> weights.update(next))
                    .isInstanceOf(CheckpointException.class)
                    .hasMessageContainingAll("nothing was written", word);
        }
        assertThat(weights.tensor("b").toByteArray()).containsExactly(1, 2);
        assertThat(weights.metadata()).containsEntry("version", "old");
    }
}
