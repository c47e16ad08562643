package dev.hotbay.storage.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.Scope;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.storage.Storage.Mode;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LifetimeTest extends StorageFixture {
    @Test
    void queuedWorkKeepsAClosedFileAndBufferUntilItHasRun() throws IOException {
        StorageFile file = open(new byte[0], Mode.WRITE);
        Buffer source = device.upload(MemorySegment.ofArray(pattern(4096)));
        Submission write = file.write(0, source, stalledStream());
        source.close();
        file.close();
        assertThatThrownBy(() -> write.await(Duration.ofMillis(5))).isInstanceOf(WaitTimeoutException.class);
        assertThat(write.bytesDone()).isZero();
        assertThat(descriptors()).isOne();
        assertThat(device.scope().usedBytes()).isEqualTo(4096);

        gate.complete(null);
        write.stage().toCompletableFuture().join();
        assertThat(file.path()).hasBinaryContent(pattern(4096));
        assertThat(descriptors()).isZero();
    }

    @Test
    void aFullQueueMakesTheSubmitterWaitButNotForEver() throws IOException {
        storage.configure(Map.of("queue_depth", "2", "queue_timeout", "20ms"));
        StorageFile file = open(pattern(8), Mode.READ);
        DeviceStream stream = stalledStream();
        Buffer target = device.allocate(8);
        file.read(0, target, stream);
        file.read(0, target, stream);
        assertThatThrownBy(() -> file.read(0, target))
                .isInstanceOf(WaitTimeoutException.class)
                .hasMessageContaining("storage.queue_depth");

        storage.configure(Map.of("queue_depth", "2"));
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> file.read(0, target)).isInstanceOf(WaitInterruptedException.class);
        assertThat(Thread.interrupted()).isTrue();

        gate.complete(null);
        file.read(0, target).await();
        assertThat(target.toByteArray()).isEqualTo(pattern(8));
    }

    @Test
    void aClosedStreamRefusesWorkAndNothingStaysHeld() throws IOException {
        StorageFile file = open(pattern(8), Mode.READ);
        DeviceStream stream = device.newStream();
        stream.close();
        try (Buffer target = device.allocate(8)) {
            assertThatIllegalStateException().isThrownBy(() -> file.read(0, target, stream));
        }
        file.close();
        assertThat(descriptors()).isZero();
        assertThat(device.scope().usedBytes()).isZero();
    }

    @Test
    void filesAndRegistrationsCloseWithTheirScope() throws IOException {
        Scope tenant = rig.scopes().named("tenant");
        StorageFile file = storage.open(folder.resolve("new"), Mode.WRITE, tenant);
        var registration = storage.register(device.in(tenant).allocate(64));
        tenant.close();
        assertThatIllegalStateException().isThrownBy(file::size);
        assertThat(registration.isOpen()).isFalse();
        assertThat(tenant.usedBytes()).isZero();
        assertThatIllegalStateException().isThrownBy(() -> storage.open(folder.resolve("new"), Mode.READ, tenant));
        assertThat(descriptors()).isZero();
    }

    @Test
    void stoppingRefusesNewWorkFinishesQueuedWorkAndLeavesNothing() throws IOException {
        byte[] data = pattern(9 << 20);
        StorageFile file = open(data, Mode.READ);
        Buffer target = device.allocate(data.length);
        file.read(0, device.allocate(data.length)).await();
        Submission queued = file.read(0, target, stalledStream());
        storage.close();
        assertThatThrownBy(() -> file.read(0, target)).isInstanceOf(DriverGoneException.class);

        gate.complete(null);
        queued.await();
        assertThat(Arrays.mismatch(target.toByteArray(), data)).isEqualTo(-1);
        assertThat(descriptors()).isZero();
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("hotbay-storage-"));
    }

    @Test
    void whatIsNoFileIsRefusedWithoutHanging() throws Exception {
        Path pipe = folder.resolve("pipe");
        assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor())
                .isZero();
        for (Mode mode : Mode.values()) {
            for (Path path : new Path[] {pipe, folder, folder.resolve("absent/file")}) {
                assertThatThrownBy(() -> storage.open(path, mode, device.scope()))
                        .isInstanceOf(StorageException.class)
                        .hasMessageContaining(path.toString());
            }
        }
        assertThat(descriptors()).isZero();
    }

    @Test
    void aNameWithSpacesAndPercentSignsIsTheFileThatIsOpened() throws IOException {
        Path path = Files.write(folder.resolve("100%25 of #1?.bin"), new byte[7]);
        assertThat(storage.open(path, Mode.READ, device.scope()).size()).isEqualTo(7);
    }
}
