package dev.hotbay.safetensors.internal;

import static dev.hotbay.safetensors.internal.format.Samples.entry;
import static dev.hotbay.safetensors.internal.format.Samples.pattern;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Loan;
import dev.hotbay.device.Tensor;
import dev.hotbay.safetensors.internal.format.Samples;
import dev.hotbay.storage.StorageException;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;

class LoadTest extends CheckpointFixture {
    @Test
    void anUnpaddedHeaderGivesAlignedFloats() throws IOException {
        String header = "{'weight_1':{'dtype':'F32','shape':[2],'data_offsets':[0,8]}}";
        assertThat(header).hasSize(61);
        Path path = Files.write(
                folder.resolve("MY MODEL.SAFETENSORS"),
                Samples.file(header, HexFormat.of().parseHex("0000803f00000040")));
        try (Weights weights = checkpoints.load(path, device)) {
            assertThat(weights.tensor("weight_1").toFloatArray()).containsExactly(1, 2);
            assertThat(weights.tensor("weight_1").address() % 256).isZero();
        }
    }

    @Test
    void oddSizesAreEachAlignedAndUnchanged() throws IOException {
        byte[] data = pattern(19);
        Path path = write(
                "m.safetensors",
                data,
                entry("scales", "F8_E8M0", "[5]", 0, 5),
                entry("nibbles", "F4", "[3,4]", 5, 11),
                entry("scalar", "F64", "[]", 11, 19),
                entry("none", "F32", "[2,0]", 19, 19));
        try (Weights weights = checkpoints.load(path, device)) {
            assertThat(weights.tensors().values()).allMatch(tensor -> tensor.address() % 256 == 0);
            assertThat(weights.tensors().values())
                    .map(Tensor::toByteArray)
                    .containsExactly(
                            Arrays.copyOfRange(data, 0, 5),
                            Arrays.copyOfRange(data, 5, 11),
                            Arrays.copyOfRange(data, 11, 19),
                            new byte[0]);
            assertThat(weights.byteSize()).isEqualTo(19);
            assertThatIllegalArgumentException().isThrownBy(() -> weights.tensor("absent"));
        }
    }

    @Test
    void aTensorOverTwoGibibytesLoadsWhole() throws IOException {
        long bytes = (1L << 31) + 16;
        List<Long> reports = new ArrayList<>();
        try (Weights weights = checkpoints.load(sparse(bytes), device, (done, total) -> reports.add(total - done));
                Tensor last = weights.tensor("t").slice(0, bytes - 2, bytes)) {
            assertThat(weights.tensor("t").byteSize()).isEqualTo(2_147_483_664L);
            assertThat(last.toByteArray()).containsExactly(0, 0x5A);
        }
        assertThat(reports.reversed())
                .isSorted()
                .hasSizeGreaterThan(10)
                .startsWith(0L)
                .endsWith(bytes);
    }

    @Test
    void tenTimesTheTensorsTakeAboutTenTimesTheHeap() throws IOException {
        long few = heapToLoad(10_000);
        long many = heapToLoad(100_000);
        // The larger header is parsed twice; anything quadratic would take a hundred times as much.
        assertThat(many).isLessThan(25 * few);
    }

    private long heapToLoad(int tensors) throws IOException {
        byte[] data = pattern(3 * tensors);
        String[] entries = IntStream.range(0, tensors)
                .mapToObj(n -> entry("layer." + n, "U8", "[3]", 3L * n, 3L * n + 3))
                .toArray(String[]::new);
        Path path = write(tensors + ".safetensors", data, entries);
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        try (Weights weights = checkpoints.load(path, device)) {
            long allocated = threads.getCurrentThreadAllocatedBytes() - before;
            assertThat(weights.contents()).hasSize(tensors);
            for (int n = 0; n < tensors; n += 271) {
                assertThat(weights.tensor("layer." + n).toByteArray())
                        .isEqualTo(Arrays.copyOfRange(data, 3 * n, 3 * n + 3));
            }
            return allocated;
        }
    }

    @Test
    void aFlightRecordingHasTheLoad() throws IOException {
        Path path = write("recorded.safetensors", pattern(6), entry("w", "U8", "[6]", 0, 6));
        try (var recording = new Recording()) {
            recording.enable("dev.hotbay.CheckpointLoad").withoutThreshold();
            recording.start();
            checkpoints.load(path, device).close();
            recording.dump(folder.resolve("load.jfr"));
        }
        assertThat(RecordingFile.readAllEvents(folder.resolve("load.jfr")))
                .filteredOn(event -> event.getEventType().getName().equals("dev.hotbay.CheckpointLoad"))
                .extracting(event -> event.getString("checkpoint"))
                .containsExactly(path.toString());
    }

    @Test
    void badFilesAreRefusedBeforeAnythingIsAllocated() throws IOException {
        assertRefusedBeforeAllocating(folder.resolve("absent.safetensors"), "absent.safetensors", "no such file");
        assertRefusedBeforeAllocating(
                write("cut.safetensors", new byte[12], entry("w", "F32", "[4]", 0, 16)),
                "cut.safetensors",
                "4 bytes missing");
        assertRefusedBeforeAllocating(
                Files.writeString(folder.resolve("lfs.safetensors"), "version https://git-lfs.github.com/spec/v1\n"),
                "lfs.safetensors",
                "LFS pointer");
    }

    @Test
    void aFileTruncatedDuringTheLoadIsAnError() throws IOException {
        File file = sparse(256 << 20).toFile();
        assertThatThrownBy(() -> checkpoints.load(file.toPath(), device, (done, _) -> {
                    if (done > 0) {
                        try (var open = new RandomAccessFile(file, "rw")) {
                            open.setLength(40 << 20);
                        } catch (IOException e) {
                            throw new UncheckedIOException(e);
                        }
                    }
                }))
                .isInstanceOf(StorageException.class)
                .hasMessageContainingAll("sparse.safetensors", "truncated");
    }

    @Test
    void openingReadsTheHeaderAloneAndASliceOnlyItsOwnBytes() throws IOException {
        long bytes = 1L << 36;
        try (Checkpoint checkpoint = checkpoints.open(sparse(bytes), device)) {
            assertThat(device.scope().peakBytes()).isZero();
            try (Tensor last = checkpoint.read("t", 0, bytes - 2, bytes)) {
                assertThat(last.toByteArray()).containsExactly(0, 0x5A);
            }
            assertThat(device.scope().peakBytes()).isLessThan(4096);
        }
    }

    @Test
    void everySliceOfEveryAxisMatchesAViewOfTheWhole() throws IOException {
        Path path = write(
                "m.safetensors", pattern(121), entry("x", "U8", "[]", 0, 1), entry("t", "I16", "[3,4,5]", 1, 121));
        try (Checkpoint checkpoint = checkpoints.open(path, device);
                Tensor whole = checkpoint.read("t")) {
            assertThat(whole.toByteArray()).isEqualTo(Arrays.copyOfRange(pattern(121), 1, 121));
            for (int axis = 0; axis < 3; axis++) {
                for (long start = 0; start <= whole.shape()[axis]; start++) {
                    for (long end = start; end <= whole.shape()[axis]; end++) {
                        try (Tensor read = checkpoint.read("t", axis, start, end);
                                Tensor view = whole.slice(axis, start, end)) {
                            assertThat(read.shape()).isEqualTo(view.shape());
                            assertThat(read.toByteArray()).isEqualTo(view.toByteArray());
                        }
                    }
                }
            }
            assertThatIndexOutOfBoundsException().isThrownBy(() -> checkpoint.read("t", 3, 0, 1));
            assertThatIndexOutOfBoundsException().isThrownBy(() -> checkpoint.read("t", 1, 2, 5));
            try (Weights chosen = checkpoint.load(List.of("t", "t"))) {
                assertThat(chosen.contents()).map(TensorInfo::name).containsExactly("t");
                assertThat(chosen.tensor("t").toByteArray()).isEqualTo(whole.toByteArray());
            }
        }
    }

    @Test
    void packedTypesAreSlicedOnlyBetweenBytes() throws IOException {
        try (Checkpoint checkpoint = checkpoints.open(write("m", pattern(6), entry("t", "F4", "[3,4]", 0, 6)), device);
                Tensor columns = checkpoint.read("t", 1, 2, 4)) {
            assertThat(columns.toByteArray()).containsExactly(1, 3, 5);
            assertThatIllegalArgumentException().isThrownBy(() -> checkpoint.read("t", 1, 1, 3));
        }
    }

    @Test
    void aBackgroundLoadReturnsAtOnceAndReportsItsFaultLater() throws IOException {
        var gate = new CompletableFuture<Void>();
        try (Weights weights = checkpoints.loadAsync(sparse(1), device, (_, _) -> gate.join());
                Weights absent = checkpoints.loadAsync(folder.resolve("absent"), device)) {
            assertThat(weights.loaded().isDone()).isFalse();
            gate.complete(null);
            assertThat(weights.tensor("t").toByteArray()).containsExactly(0x5A);
            assertThatThrownBy(absent::tensors).isInstanceOf(CheckpointException.class);
        }
    }

    @Test
    void closingCancelsABackgroundLoad() throws IOException {
        var started = new CompletableFuture<Void>();
        var gate = new CompletableFuture<Void>();
        List<Long> reports = new ArrayList<>();
        Weights weights = checkpoints.loadAsync(sparse(512 << 20), device, (done, _) -> {
            reports.add(done);
            started.complete(null);
            gate.join();
        });
        started.join();
        weights.close();
        gate.complete(null);
        assertThatIllegalStateException().isThrownBy(weights.loaded()::await);
        assertThat(reports).containsExactly(0L);
    }

    @Test
    void oneCallerCannotCloseATensorForAnother() throws IOException {
        try (Weights weights = checkpoints.load(sparse(1), device)) {
            Tensor mine = weights.tensor("t");
            weights.tensor("t").close();
            weights.tensors().values().forEach(Tensor::close);
            assertThat(mine.toByteArray()).containsExactly(0x5A);
        }
    }

    @Test
    void aLoanOutlivesTheWeights() throws IOException {
        Weights weights = checkpoints.load(sparse(4096), device);
        try (Loan loan = weights.tensor("t").borrow()) {
            ByteBuffer lent = loan.byteBuffer();
            weights.close();
            device.allocateZeroed(4096).close();
            assertThat(lent.get(4095)).isEqualTo((byte) 0x5A);
        }
    }

    @Test
    void aLeaseHoldsTheBytesOfClosedWeights() throws IOException {
        Weights weights = checkpoints.loadAsync(sparse(4096), device);
        try (Lease _ = weights.lease()) {
            Tensor tensor = weights.tensor("t");
            weights.close();
            assertThat(tensor.isOpen()).isFalse();
            assertThat(device.scope().usedBytes()).isEqualTo(4096);
        }
        assertThatIllegalStateException().isThrownBy(weights::lease);
    }

    @Test
    void retainedWeightsOutliveTheScopeThatLoadedThem() throws IOException {
        Scope application = rig.scopes().named("application");
        Scope models = rig.scopes().named("models");
        Weights loaded = checkpoints.loadAsync(sparse(1), device.in(application));
        models.keep("ranker", loaded.retain(models));
        loaded.close();
        application.close();
        Weights kept = models.kept("ranker", Weights.class).orElseThrow();
        assertThat(kept.tensor("t").toByteArray()).containsExactly(0x5A);
        models.close();
        assertThatIllegalStateException().isThrownBy(() -> kept.tensor("t"));
        assertThat(models.usedBytes()).isZero();
    }
}
