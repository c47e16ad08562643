package dev.hotbay.safetensors.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.device.Device;
import dev.hotbay.rig.Rig;
import dev.hotbay.safetensors.internal.format.Samples;
import dev.hotbay.storage.internal.StorageService;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The checkpoint service on the host device. Every test must leave no memory held and no file open. */
@Timeout(120)
abstract class CheckpointFixture {
    final Rig rig = Rig.host();
    final Device device = rig.device();
    final StorageService storage = new StorageService(rig.scopes(), Map.of());
    final SafetensorsService checkpoints = new SafetensorsService(storage, rig.scopes());

    @TempDir
    Path folder;

    @AfterEach
    void nothingIsLeft() throws IOException {
        try (rig;
                storage;
                checkpoints;
                Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            Path real = folder.toRealPath();
            assertThat(device.scope().usedBytes()).as("bytes held").isZero();
            assertThat(descriptors).noneMatch(link -> leadsInto(link, real));
        }
    }

    Path write(String name, byte[] data, String... entries) throws IOException {
        return Files.write(folder.resolve(name), Samples.file(Samples.header(entries), data));
    }

    /** One tensor of bytes, all holes but for the last, which is 0x5A. */
    Path sparse(long bytes) throws IOException {
        return sparse("U8", bytes);
    }

    /** The same in any shape, of a type of 8 bits. */
    Path sparse(String dtype, long... shape) throws IOException {
        long bytes = Arrays.stream(shape).reduce(1, Math::multiplyExact);
        Path path =
                write("sparse.safetensors", new byte[0], Samples.entry("t", dtype, Arrays.toString(shape), 0, bytes));
        try (var file = new RandomAccessFile(path.toFile(), "rw")) {
            file.seek(file.length() + bytes - 1);
            file.write(0x5A);
        }
        return path;
    }

    void assertRefusedBeforeAllocating(Path path, String... words) {
        assertThatThrownBy(() -> checkpoints.load(path, device))
                .isInstanceOf(CheckpointException.class)
                .hasMessageContainingAll(words);
        assertThat(device.scope().peakBytes()).isZero();
    }

    private static boolean leadsInto(Path link, Path folder) {
        try {
            return Files.readSymbolicLink(link).startsWith(folder);
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }
}
