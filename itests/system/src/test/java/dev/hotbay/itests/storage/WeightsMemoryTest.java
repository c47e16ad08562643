package dev.hotbay.itests.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.emulators.Emulator;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.RandomAccessFile;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongFunction;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.wiring.FrameworkWiring;

/** The memory that a load takes, whose bytes it leaves there, and how it is reported. */
@Timeout(120)
class WeightsMemoryTest {
    private static final byte SECRET = 0x5E;
    private static EmulatedStack stack;

    private final Checkpoints checkpoints = stack.hotbay.service(Checkpoints.class);
    private final Scopes scopes = stack.hotbay.service(Scopes.class);

    @TempDir
    Path folder;

    @BeforeAll
    static void start() {
        stack = new EmulatedStack(Emulator.CUDA, Map.of("storage.direct", "off", "storage.threads", "2"));
    }

    @AfterAll
    static void stop() {
        if (stack != null) {
            stack.close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"host:0", "cuda:0"})
    void aLargeLoadTakesLittleMoreThanItsSizeFromTheDriver(String id) throws IOException {
        Device device = stack.hotbay.service(Devices.class).get(id);
        device.cache().emptyCache();
        device.cache().resetPeakStats();
        // From one byte to 4 MiB, as many of each order of magnitude.
        long[] sizes = new Random(7)
                .doubles(500, 0, 22)
                .mapToLong(exponent -> (long) Math.pow(2, exponent))
                .toArray();
        try (Weights weights = checkpoints.load(checkpoint((byte) 0, sizes), device)) {
            long taken = device.cache().stats().get("allocated_bytes.peak");
            assertThat(taken).isBetween(weights.byteSize(), weights.byteSize() * 11 / 10);
            assertThat(device.outstandingBytes() - taken)
                    .as("pinned memory: a chunk for each thread, and the ends of batches")
                    .isLessThanOrEqualTo((2 * 4 + 2 * 2) << 20);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onlyAnOrdinaryScopesWeightsCanBeFoundInReusedMemory(boolean isolated) throws IOException {
        int bytes = 256 << 10;
        Path path = checkpoint(SECRET, bytes);
        stack.device.cache().emptyCache();
        try (Scope tenant = isolated ? scopes.isolated("tenant") : scopes.named("tenant");
                Weights weights = checkpoints.load(path, stack.device.in(tenant))) {
            assertThat(holdsTheSecret(stack.device::allocatePinned, bytes))
                    .as("a chunk that staged the load")
                    .isEqualTo(!isolated);
            checkpoints.save(folder.resolve("saved"), weights.tensors(), Map.of());
            assertThat(holdsTheSecret(stack.device::allocatePinned, bytes))
                    .as("a chunk that staged the save")
                    .isEqualTo(!isolated);
        }
        assertThat(holdsTheSecret(stack.device::allocate, bytes))
                .as("the weights' block")
                .isEqualTo(!isolated);
    }

    @Test
    void anUnclosedModelIsReportedOnceAndByName() throws IOException {
        Hotbay forgetful = Hotbay.start();
        Device host = forgetful.service(Devices.class).get("host:0");
        Weights weights = forgetful.service(Checkpoints.class).load(checkpoint((byte) 1, 1024, 2048), host);
        assertThat(weights.tensors()).hasSize(2);
        var log = new ByteArrayOutputStream();
        PrintStream err = System.err;
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            forgetful.close();
        } finally {
            System.setErr(err);
            Reference.reachabilityFence(weights);
        }
        assertThat(log.toString(UTF_8)).contains("3 resources of 3072 bytes", "model.safetensors", "tensor layer.1");
    }

    @Test
    void weightsOutliveAnUpgradeOfTheBundleThatLoadedThem() throws Exception {
        try (Hotbay hotbay = Hotbay.start()) {
            Device host = hotbay.service(Devices.class).get("host:0");
            Checkpoints old = hotbay.service(Checkpoints.class);
            try (Weights weights = old.load(checkpoint((byte) 1, 2), host)) {
                Bundle bundle = FrameworkUtil.getBundle(old.getClass());
                bundle.update();
                var refreshed = new CountDownLatch(1);
                hotbay.context()
                        .getBundle(0)
                        .adapt(FrameworkWiring.class)
                        .refreshBundles(List.of(bundle), _ -> refreshed.countDown());
                refreshed.await();

                assertThat(weights.tensor("layer.0").toByteArray()).containsExactly(1, 1);
                try (Checkpoint next = hotbay.service(Checkpoints.class).open(checkpoint((byte) 0, 2), host)) {
                    weights.update(next);
                }
                assertThat(weights.tensor("layer.0").toByteArray()).containsExactly(0, 0);
            }
        }
    }

    /** Looks into the next block, and leaves it blank. */
    private static boolean holdsTheSecret(LongFunction<Buffer> allocator, int bytes) {
        try (Buffer reused = allocator.apply(bytes)) {
            byte[] secret = new byte[16];
            Arrays.fill(secret, SECRET);
            boolean found = Arrays.equals(Arrays.copyOfRange(reused.toByteArray(), bytes - 16, bytes), secret);
            reused.fill((byte) 0);
            return found;
        }
    }

    /** Tensors of one byte value; those of zeros are holes in the file. */
    private Path checkpoint(byte value, long... sizes) throws IOException {
        var entries = new StringJoiner(",", "{", "}");
        long end = 0;
        for (int index = 0; index < sizes.length; index++) {
            entries.add("\"layer.%d\":{\"dtype\":\"U8\",\"shape\":[%d],\"data_offsets\":[%d,%d]}"
                    .formatted(index, sizes[index], end, end + sizes[index]));
            end += sizes[index];
        }
        byte[] header = entries.toString().getBytes(UTF_8);
        Path path = folder.resolve("model.safetensors");
        try (var file = new RandomAccessFile(path.toFile(), "rw")) {
            file.setLength(0);
            file.writeLong(Long.reverseBytes(header.length));
            file.write(header);
            file.setLength(file.length() + end);
            if (value != 0) {
                byte[] data = new byte[Math.toIntExact(end)];
                Arrays.fill(data, value);
                file.write(data);
            }
        }
        return path;
    }
}
