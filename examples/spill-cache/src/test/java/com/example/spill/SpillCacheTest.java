package com.example.spill;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.Hotbay;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class SpillCacheTest {
    private static final int PAGE = 8192;
    private static final int POOL_PAGES = 8;
    private static final Geometry GEOMETRY = new Geometry(3, PAGE, 2, 4);
    private static Hotbay hotbay;
    private static Buffer pool;
    private static DeviceStream stream;
    private Path path;

    @BeforeAll
    static void start() {
        hotbay = Hotbay.start();
        Device device = hotbay.service(Devices.class).preferred();
        pool = device.allocate((long) GEOMETRY.layers() * POOL_PAGES * PAGE);
        stream = device.newStream();
    }

    @AfterAll
    static void stop() {
        stream.close();
        pool.close();
        hotbay.close();
    }

    @BeforeEach
    void choose(@TempDir Path folder) {
        path = folder.resolve("slab");
    }

    @Test
    void chunksComeBackIntoOtherPagesAfterARestartAndTheLeastUsedGo() throws IOException {
        long size;
        try (SpillCache cache = open()) {
            size = Files.size(path);
            store(cache, 0, 1, 2, 3);
            assertThat(has(cache, 0)).isTrue();
            store(cache, 4);
        }
        try (SpillCache cache = open()) {
            assertThat(contents(cache)).containsExactly(0, 2, 3, 4);
        }
        assertThat(path).hasSize(size);
    }

    @Test
    void aProcessThatIsKilledHalfWayThroughAWriteLosesOnlyThatSlot() throws Exception {
        Process writer = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        SpillCacheTest.class.getName(),
                        path.toString())
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(writer.inputReader().lines().anyMatch("half written"::equals))
                    .isTrue();
            assertThatThrownBy(this::open).isInstanceOf(StorageException.class).hasMessageContaining("lock");
        } finally {
            writer.destroyForcibly().waitFor();
        }
        try (SpillCache cache = open()) {
            assertThat(contents(cache)).containsExactly(1, 2, 3);
            store(cache, 4);
            assertThat(contents(cache)).containsExactly(1, 2, 3, 4);
        }
    }

    @Test
    void aTornEntryOrATruncatedFileIsAMissRatherThanAWrongChunk() throws IOException {
        try (SpillCache cache = open()) {
            store(cache, 0, 1);
        }
        try (var file = new RandomAccessFile(path.toFile(), "rw")) {
            file.seek(4096 + 15);
            file.write(5); // The first entry now names chunk 5.
            try (SpillCache cache = open()) {
                assertThat(contents(cache)).containsExactly(1);
            }
            file.setLength(file.length() / 3);
        }
        try (SpillCache cache = open()) {
            assertThat(contents(cache)).isEmpty();
        }
    }

    @Test
    void anotherFileIsLeftAlone() throws IOException {
        Files.writeString(path, "notes");
        assertThatIllegalArgumentException().isThrownBy(this::open).withMessageContaining("not a slab");
        assertThat(path).hasContent("notes");
    }

    /** The process that is killed: it fills the slab, and stops for good in the middle of the next chunk. */
    static void main(String[] arguments) {
        start();
        Storage storage = hotbay.service(Storage.class);
        var writes = new AtomicInteger();
        Storage stalling = proxy(Storage.class, (_, open, options) -> {
            var file = (StorageFile) open.invoke(storage, options);
            return proxy(StorageFile.class, (_, method, given) -> {
                if (method.getName().equals("write") && writes.incrementAndGet() > GEOMETRY.slots()) {
                    List<?> extents = (List<?>) given[0];
                    ((Submission) method.invoke(file, extents.subList(0, extents.size() / 2), given[1], given[2]))
                            .await();
                    System.out.println("half written");
                    Runtime.getRuntime().halt(System.in.read());
                }
                return method.invoke(file, given);
            });
        });
        store(new SpillCache(stalling, Path.of(arguments[0]), GEOMETRY, pool, stream), 0, 1, 2, 3, 4);
    }

    private SpillCache open() {
        return new SpillCache(hotbay.service(Storage.class), path, GEOMETRY, pool, stream);
    }

    private static void store(SpillCache cache, int... chunks) {
        int[] pages = {6, 1};
        for (int chunk : chunks) {
            for (int piece = 0; piece < GEOMETRY.layers() * pages.length; piece++) {
                try (Buffer page = page(pages, piece)) {
                    stream.fill(page, (byte) (10 * chunk + piece));
                }
            }
            cache.store(new UUID(0, chunk), pages);
        }
    }

    private static int[] contents(SpillCache cache) {
        return IntStream.range(0, 8).filter(chunk -> has(cache, chunk)).toArray();
    }

    /** Also checks every byte of a chunk that is there. */
    private static boolean has(SpillCache cache, int chunk) {
        int[] pages = {3, 7};
        stream.fill(pool, (byte) -1);
        if (cache.load(new UUID(0, chunk), pages).isEmpty()) {
            return false;
        }
        stream.synchronize();
        for (int piece = 0; piece < GEOMETRY.layers() * pages.length; piece++) {
            try (Buffer page = page(pages, piece)) {
                assertThat(page.toByteArray()).containsOnly(10 * chunk + piece);
            }
        }
        return true;
    }

    private static Buffer page(int[] pages, int piece) {
        long layer = piece / pages.length;
        return pool.slice((layer * POOL_PAGES + pages[piece % pages.length]) * PAGE, PAGE);
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
