package com.example.spill;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.hotbay.Hotbay;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpillCacheTest {
    private static final int BLOCK = 64 << 10;
    private static final int RESIDENT = 4;

    private final Hotbay hotbay = Hotbay.start();
    private final Scope tenant = hotbay.service(Scopes.class).named("tenant");
    private final DeviceStream stream =
            hotbay.service(Devices.class).preferred().in(tenant).newStream();
    private Path file;
    private SpillCache<Integer> cache;

    @BeforeEach
    void open(@TempDir Path folder) {
        file = folder.resolve("blocks");
        cache = new SpillCache<>(hotbay.service(Storage.class), file, stream, RESIDENT * BLOCK);
    }

    @AfterEach
    void close() {
        cache.close();
        tenant.close();
        hotbay.close();
    }

    @Test
    void everyBlockComesBackAndIsWrittenOnlyOnceWithinAQuotaThatHoldsFewOfThem() throws IOException {
        tenant.setQuota(2 * RESIDENT * BLOCK);
        compute(0, 32);

        for (int round = 0; round < 2; round++) {
            for (int key = 0; key < 32; key++) {
                assertThat(read(key)).hasSize(BLOCK).containsOnly(key);
            }
        }
        assertThat(Files.size(file)).isEqualTo(32 * BLOCK);
        assertThat(cache.get(32)).isEmpty();
    }

    @Test
    void aViewStaysValidWhenItsBlockIsSpilled() {
        compute(1, 2);
        try (Buffer view = cache.get(1).orElseThrow()) {
            compute(2, 12);

            assertThat(view.toByteArray()).containsOnly(1);
        }
    }

    @Test
    void aTruncatedFileIsAnErrorRatherThanAWrongBlock() throws IOException {
        compute(0, 8);
        for (int key = 0; key < 8; key++) {
            read(key);
        }
        Files.write(file, new byte[0]);

        assertThatExceptionOfType(StorageException.class).isThrownBy(() -> cache.get(0));
    }

    private void compute(int first, int end) {
        for (int key = first; key < end; key++) {
            try (Buffer block = stream.allocate(BLOCK)) {
                stream.fill(block, (byte) key);
                cache.put(key, block);
            }
        }
    }

    private byte[] read(int key) {
        try (Buffer block = cache.get(key).orElseThrow()) {
            stream.synchronize();
            return block.toByteArray();
        }
    }
}
