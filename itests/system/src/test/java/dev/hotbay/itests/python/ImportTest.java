package dev.hotbay.itests.python;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.hotbay.Hotbay;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.DlpackProducer;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.dlpack.TensorDescriptor;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageFile;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Java as a DLPack consumer, of memory that is read-only or still being written. */
@Timeout(60)
class ImportTest {
    private static Hotbay hotbay;

    @BeforeAll
    static void start() {
        hotbay = Hotbay.start(Emulator.CUDA.settings());
    }

    @AfterAll
    static void stop() {
        hotbay.close();
    }

    @Test
    void aLegacyStructOverAReadOnlyMappingRefusesEveryWrite(@TempDir Path folder) throws IOException {
        Device host = hotbay.service(Devices.class).get("host:0");
        Path path = Files.write(folder.resolve("mapped"), new byte[] {1, 2, 3, 4});
        try (Arena arena = Arena.ofConfined();
                FileChannel channel = FileChannel.open(path)) {
            MemorySegment pages = channel.map(FileChannel.MapMode.READ_ONLY, 0, 4, arena);
            var memory =
                    new TensorDescriptor(pages.address(), host.dlpackDevice(), Layout.dense(DataType.UINT8, 4), false);
            long struct =
                    ManagedTensor.exportUnchecked(memory, Abi.LEGACY, () -> {}).detach();
            try (Tensor mapped = host.importTensor(ManagedTensor.adoptUnchecked(struct, Abi.LEGACY));
                    Tensor slice = mapped.slice(0, 1, 3);
                    Buffer bytes = mapped.asBuffer();
                    Tensor other = host.allocate(DataType.UINT8, 4);
                    DeviceStream stream = host.newStream();
                    Communicator world = hotbay.service(Collectives.class).world(host);
                    StorageFile file = hotbay.service(Storage.class).open(path, Storage.Mode.READ, host.scope());
                    ManagedTensor export = mapped.toDlpack(Abi.VERSIONED)) {
                List<Runnable> writes = List.of(
                        () -> slice.fill((byte) 0),
                        () -> mapped.write(new byte[4]),
                        () -> other.copyTo(mapped),
                        () -> stream.fill(bytes, (byte) 0),
                        () -> stream.copy(other, mapped),
                        () -> world.allReduce(other, mapped, ReduceOp.SUM),
                        () -> file.read(0, bytes),
                        () -> mapped.withSegment(segment -> segment.fill((byte) 0)),
                        mapped::forWriting);
                assertThat(writes)
                        .allSatisfy(
                                write -> assertThatIllegalArgumentException().isThrownBy(write::run));
                assertThat(export.descriptor().readOnly()).isTrue();
                assertThat(mapped.toByteArray()).containsExactly(1, 2, 3, 4);
            }
        }
    }

    @Test
    void anImportOnAStreamReturnsAtOnceAndItsUseWaitsForTheProducer() {
        Device gpu = hotbay.service(Devices.class).get("cuda:0");
        try (Tensor theirs = gpu.allocate(DataType.UINT8, 2);
                DeviceStream producers = gpu.newStream();
                DeviceStream ours = gpu.newStream()) {
            theirs.fill((byte) 1);
            long stalled = producers.handle();
            Emulator.CUDA.stall(stalled);
            var filled = producers.fill(theirs, (byte) 2);
            try (Tensor imported = ours.importTensor(new Foreign(theirs))) {
                assertThat(filled.isDone()).isFalse();
                CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS)
                        .execute(() -> Emulator.CUDA.release(stalled));
                assertThat(imported.toByteArray()).containsExactly(2, 2);
            }
        }
    }

    /** Hides that the tensor is Hotbay's, so that only the stream's handle orders the two. */
    private record Foreign(Tensor tensor) implements DlpackProducer {
        @Override
        public DlDevice dlpackDevice() {
            return tensor.dlpackDevice();
        }

        @Override
        public ManagedTensor toDlpack(Abi abi) {
            return tensor.toDlpack(abi);
        }

        @Override
        public ManagedTensor toDlpackUnchecked(Abi abi, long stream) {
            return tensor.toDlpackUnchecked(abi, stream);
        }
    }
}
