package dev.hotbay.itests.storage;

import static dev.hotbay.itests.storage.DirectStorageTest.pattern;
import static dev.hotbay.itests.storage.EmulatedStack.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.storage.Storage.Mode;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.Bundle;

/** Transfers where they meet the order of streams, and drivers that fail or leave. */
@Timeout(120)
class QueuedTransferTest {
    private static final Emulator CUDA = Emulator.CUDA;
    private static final byte[] DATA = pattern(64 << 10);

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"auto", "off"})
    void queuingOnAReusedBlockDoesNotWaitForItsEarlierOwner(String direct) throws IOException {
        var gate = new CompletableFuture<Void>();
        try (var stack = new EmulatedStack(CUDA, Map.of("storage.direct", direct));
                StorageFile file = open(stack);
                DeviceStream stream = stack.device.newStream()) {
            stream.waitFor(Completion.of(gate));
            long address;
            try (Buffer first = stream.allocate(DATA.length)) {
                address = first.address();
                stream.fill(first, (byte) 1);
            }
            try (Buffer second = stream.allocate(DATA.length);
                    var _ = stack.storage.register(second)) {
                assertThat(second.address()).isEqualTo(address);
                file.read(0, second, stream);
                Submission write = file.write(DATA.length, second, stream);
                assertThat(write.isDone()).isFalse();
                gate.complete(null);
                write.await();
            }
            assertThat(file.path()).hasSize(2L * DATA.length).binaryContent().endsWith(DATA);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto", "off"})
    void aFailedReadFailsWhatDependsOnItAndNothingElse(String direct) throws IOException {
        int half = DATA.length / 2;
        var gate = new CompletableFuture<Void>();
        try (var stack = new EmulatedStack(CUDA, Map.of("storage.direct", direct))) {
            try (StorageFile file = open(stack);
                    StorageFile output = stack.open(folder.resolve("output"), Mode.REPLACE);
                    Buffer target = stack.device.allocateZeroed(DATA.length);
                    Buffer front = target.slice(0, half);
                    Buffer copy = stack.device.allocateZeroed(DATA.length);
                    DeviceStream stream = stack.device.newStream()) {
                stream.waitFor(Completion.of(gate));
                // The vendor's call succeeds with the half that is there. Only its count shows the failure.
                Submission read = file.read(half, target, stream);
                Completion copied = stream.copy(target, copy);
                Submission written = output.write(0, copy, stream);
                Submission frontRead = file.read(0, front, stream);
                Submission frontWritten = file.write(2L * DATA.length, front, stream);
                Submission partlyStale = output.write(0, target, stream);
                Submission readAgain = file.read(0, target, stream);
                Submission whole = file.write(DATA.length, target, stream);
                gate.complete(null);

                List.of(frontRead, frontWritten, readAgain, whole).forEach(Submission::await);
                for (Completion failed : List.of(read, copied, written, partlyStale)) {
                    assertThatThrownBy(failed::await)
                            .isInstanceOf(StorageException.class)
                            .hasMessageContaining("end of the file");
                }
                assertThat(copy.toByteArray()).containsOnly(0);
                assertThat(output.size()).isZero();
                assertThatThrownBy(output::commit).hasMessageContaining("has failed");
                assertThat(Arrays.copyOfRange(Files.readAllBytes(file.path()), DATA.length, 2 * DATA.length))
                        .isEqualTo(DATA);
            }
            stack.awaitNothingHeld();
        }
    }

    @Test
    void skippedTransfersGiveTheirPlacesInTheQueueBack() throws IOException {
        try (var stack = new EmulatedStack(CUDA, Map.of("storage.queue_depth", "2", "storage.queue_timeout", "20s"));
                StorageFile file = open(stack);
                Buffer target = stack.device.allocate(DATA.length);
                DeviceStream stream = stack.device.newStream()) {
            file.read(1, target, stream);
            for (int write = 0; write < 5; write++) {
                file.write(DATA.length, target, stream);
            }
            assertThatThrownBy(stream::synchronize).hasMessageContaining("end of the file");
            assertThat(file.size()).isEqualTo(DATA.length);
        }
    }

    @Test
    void aStagedReadOfManyChunksOutlivesItsDriver() throws Exception {
        var gate = new CompletableFuture<Void>();
        try (var stack = new EmulatedStack(CUDA, Map.of("storage.direct", "off", "storage.chunk_bytes", "4KiB"));
                StorageFile file = open(stack);
                Buffer buffer = stack.device.allocate(DATA.length);
                DeviceStream stream = stack.device.newStream()) {
            stream.waitFor(Completion.of(gate));
            file.read(0, buffer, stream);
            Submission write = file.write(DATA.length, buffer, stream);
            Bundle driver = Arrays.stream(stack.hotbay.context().getBundles())
                    .filter(bundle -> bundle.getSymbolicName().equals("dev.hotbay.driver.cuda"))
                    .findAny()
                    .orElseThrow();
            var stopping = new FutureTask<>(() -> {
                driver.stop();
                return driver;
            });
            Thread.ofPlatform().start(stopping);
            eventually(() -> assertThat(stack.device.state()).isNotEqualTo(DeviceState.READY));
            gate.complete(null);
            write.await();
            stopping.get();
            assertThat(file.path()).hasSize(2L * DATA.length).binaryContent().endsWith(DATA);
        }
    }

    @Test
    void anUploadWhosePollsFailHoldsItsTargetUntilItHasEnded() throws IOException {
        try (var stack = new EmulatedStack(CUDA, Map.of("storage.direct", "off"));
                StorageFile file = open(stack)) {
            try (Buffer buffer = stack.device.allocate(DATA.length)) {
                file.read(0, buffer).await();
                CUDA.stallAll();
                for (String poll : List.of("EventQuery", "StreamQuery", "EventSynchronize", "StreamSynchronize")) {
                    CUDA.failAlways("cu" + poll, 1);
                }
                assertThatThrownBy(file.read(0, buffer)::await).isInstanceOf(HotbayException.class);
            }
            long heldDuringTheCopy = stack.device.scope().usedBytes();
            CUDA.clearFailures();
            CUDA.releaseAll();
            assertThat(heldDuringTheCopy).isEqualTo(DATA.length);
            stack.awaitNothingHeld();
        } finally {
            CUDA.reset();
        }
    }

    private StorageFile open(EmulatedStack stack) throws IOException {
        return stack.open(Files.write(folder.resolve("data"), DATA), Mode.WRITE);
    }
}
