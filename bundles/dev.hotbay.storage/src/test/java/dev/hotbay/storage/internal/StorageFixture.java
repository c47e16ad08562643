package dev.hotbay.storage.internal;

import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.rig.Rig;
import dev.hotbay.storage.Storage.Mode;
import dev.hotbay.storage.StorageFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The storage service on the host device, with a folder to work in. */
@Timeout(60)
abstract class StorageFixture {
    final Rig rig = Rig.host();
    final Device device = rig.device();
    final StorageService storage = new StorageService(rig.scopes(), Map.of());
    final CompletableFuture<Void> gate = new CompletableFuture<>();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        gate.complete(null);
        storage.close();
        rig.close();
    }

    StorageFile open(byte[] contents, Mode mode) throws IOException {
        return storage.open(Files.write(folder.resolve("data"), contents), mode, device.scope());
    }

    /** A stream that runs nothing until the gate is completed. */
    DeviceStream stalledStream() {
        DeviceStream stream = device.newStream();
        stream.enqueueHost(List.of(), gate::join);
        return stream;
    }

    /** How many descriptors this process has on files of the folder. */
    long descriptors() throws IOException {
        Path real = folder.toRealPath();
        try (Stream<Path> links = Files.list(Path.of("/proc/self/fd"))) {
            return links.filter(link -> {
                        try {
                            return Files.readSymbolicLink(link).startsWith(real);
                        } catch (IOException closedMeanwhile) {
                            return false;
                        }
                    })
                    .count();
        }
    }

    List<String> names() {
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> file.getFileName().toString()).toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static byte[] pattern(int length) {
        byte[] bytes = new byte[length];
        for (int at = 0; at < length; at++) {
            bytes[at] = (byte) (at % 251);
        }
        return bytes;
    }
}
