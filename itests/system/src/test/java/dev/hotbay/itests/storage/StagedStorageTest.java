package dev.hotbay.itests.storage;

import static dev.hotbay.itests.storage.DirectStorageTest.pattern;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.Storage.Mode;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.osgi.framework.BundleException;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.wiring.BundleWiring;

@Timeout(120)
class StagedStorageTest {
    @TempDir
    Path folder;

    @Test
    void aDeviceWithoutAProviderSavesAndLoadsInBoundedPinnedMemory() {
        int chunk = 64 << 10;
        try (var stack = new EmulatedStack(
                        Emulator.ASCEND, Map.of("storage.chunk_bytes", "64KiB", "storage.threads", "2"));
                Tensor matrix = stack.device.allocate(DataType.UINT8, 1001, 4099)) {
            Checkpoints checkpoints = stack.hotbay.service(Checkpoints.class);
            Path path = folder.resolve("m.safetensors");
            byte[] data = pattern(1001 * 4099);
            matrix.write(data);

            checkpoints.save(path, Map.of("a", matrix, "b", matrix), Map.of());
            assertThat(stack.stagingScope().peakBytes()).isBetween((long) chunk, 4L * chunk);
            try (Weights weights = checkpoints.load(path, stack.device);
                    Checkpoint opened = checkpoints.open(path, stack.device);
                    Tensor columns = opened.read("b", 1, 100, 300);
                    Tensor view = matrix.slice(1, 100, 300)) {
                assertThat(weights.route())
                        .isEqualTo(new Route(Route.Kind.STAGED, "no direct storage provider for ascend is running"));
                assertThat(weights.tensors().values())
                        .hasSize(2)
                        .allMatch(each -> Arrays.equals(each.toByteArray(), data));
                assertThat(Arrays.mismatch(columns.toByteArray(), view.toByteArray()))
                        .isEqualTo(-1);
            }
        }
    }

    @Test
    void aFailureAtEachVendorCallInTurnIsAnErrorThatNamesItAndHoldsNothing() throws IOException {
        Emulator ascend = Emulator.ASCEND;
        byte[] data = pattern(10_000);
        int errors = 0;
        try (var stack = new EmulatedStack(ascend, Map.of("storage.chunk_bytes", "4KiB", "storage.threads", "1"));
                StorageFile file = stack.open(Files.write(folder.resolve("data"), data), Mode.WRITE)) {
            for (int nth = 1; nth == 1 || ascend.failedCall().isPresent(); nth++) {
                ascend.reset();
                try (Buffer buffer = stack.device.allocateZeroed(data.length)) {
                    ascend.failNth(nth);
                    file.read(0, buffer).await();
                    file.write(0, buffer).await();
                } catch (HotbayException e) {
                    assertThat(e).hasMessageContaining(ascend.failedCall().orElseThrow());
                    errors++;
                }
                ascend.clearFailures();
                assertThat(file.path()).hasBinaryContent(data);
                stack.awaitNothingHeld();
            }
        }
        assertThat(errors).as("at least one for each chunk, each way").isGreaterThanOrEqualTo(6);
    }

    @Test
    void aLostDeviceFailsItsTransfersAndEverythingStillCloses() throws IOException {
        Emulator cuda = Emulator.CUDA;
        try (var stack = new EmulatedStack(cuda, Map.of())) {
            try (StorageFile file = stack.open(Files.write(folder.resolve("data"), pattern(4096)), Mode.READ);
                    Buffer buffer = stack.device.allocate(4096);
                    DeviceStream stream = stack.device.newStream()) {
                cuda.stall(stream.handle());
                Submission queued = file.read(0, buffer, stream);
                cuda.lose(0);
                assertThatThrownBy(queued::await).isInstanceOf(DeviceLostException.class);
                assertThatThrownBy(() -> file.read(0, buffer).await()).isInstanceOf(HotbayException.class);
            }
            stack.awaitNothingHeld();
        } finally {
            cuda.reset();
        }
    }

    @Test
    void aQueuedWriteOutlivesItsScopeAndNeedsNoneOfItsQuota() {
        try (var stack = new EmulatedStack(Emulator.ASCEND, Map.of());
                DeviceStream stream = stack.device.newStream()) {
            Scope tenant = stack.hotbay.service(Scopes.class).named("tenant");
            Buffer block = stack.device.in(tenant).upload(MemorySegment.ofArray(pattern(10_000)));
            tenant.setQuota(tenant.usedBytes());
            StorageFile file = stack.storage.open(folder.resolve("spill"), Mode.WRITE, tenant);
            file.write(0, block).await();

            var gate = new CompletableFuture<Void>();
            stream.enqueueHost(List.of(), gate::join);
            Submission queued = file.write(10_000, block, stream);
            List.<Runnable>of(block::close, file::close, tenant::close).forEach(Runnable::run);
            gate.complete(null);
            queued.await();
            assertThat(file.path()).hasSize(20_000).binaryContent().endsWith(pattern(10_000));
        }
    }

    @Test
    void aQueuedWriteOutlivesTheStorageBundle() throws BundleException {
        try (var stack = new EmulatedStack(Emulator.ASCEND, Map.of());
                DeviceStream stream = stack.device.newStream();
                Buffer block = stack.device.upload(MemorySegment.ofArray(pattern(10_000)));
                StorageFile file = stack.open(folder.resolve("spill"), Mode.WRITE)) {
            var gate = new CompletableFuture<Void>();
            stream.enqueueHost(List.of(), gate::join);
            Submission queued = file.write(0, block, stream);
            FrameworkUtil.getBundle(stack.storage.getClass()).stop();
            gate.complete(null);
            queued.await();
            assertThat(file.path()).hasBinaryContent(pattern(10_000));
        }
    }

    @Test
    void finishedSubmissionsAndOpenFilesDoNotKeepAProviderLoaded() throws Exception {
        try (var stack = new EmulatedStack(Emulator.CUDA, Map.of());
                StorageFile file = stack.open(Files.write(folder.resolve("data"), pattern(4096)), Mode.READ);
                Buffer buffer = stack.device.allocate(4096);
                DeviceStream stream = stack.device.newStream()) {
            List<Submission> kept = List.of(file.read(0, buffer), file.read(0, buffer, stream));
            kept.forEach(Submission::await);
            var loader = new WeakReference<>(
                    stack.provider().adapt(BundleWiring.class).getClassLoader());
            stack.provider().uninstall();
            EmulatedStack.eventually(() -> {
                System.gc();
                assertThat(loader.get()).isNull();
            });
            assertThat(kept).allMatch(read -> read.route().kind() == Route.Kind.DIRECT);
        }
    }
}
