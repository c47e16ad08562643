package com.example.embeddings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.hotbay.Hotbay;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.cm.ConfigurationAdmin;

/** Hotbay.start() runs the bundle, as it is on the class path and has components. */
class EmbeddingServerTest {
    private static final int TOKENS = 256;
    private static final int WIDTH = 1024;
    private static final ConditionFactory SOON =
            await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(5));

    private final Hotbay hotbay = Hotbay.start();
    private final Scope models = hotbay.service(Scopes.class).named("embeddings");

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        hotbay.close();
    }

    @Test
    void everyAnswerDuringSwapsComesWhollyFromOneModelAndOldModelsAreFreed() throws Exception {
        serve(1);
        long oneModel = models.usedBytes();
        LongFunction<float[]> server = server();
        AtomicBoolean swapping = new AtomicBoolean(true);
        Runnable client = () -> {
            for (long token = 0; swapping.get(); token++) {
                float[] row = server.apply(token % TOKENS);
                assertThat(row).isEqualTo(filled(WIDTH, row[0]));
            }
        };

        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            List<? extends Future<?>> clients =
                    Stream.of(client, client, client).map(threads::submit).toList();
            try {
                for (int version = 2; version <= 10; version++) {
                    serve(version);
                }
            } finally {
                swapping.set(false);
            }
            for (Future<?> ended : clients) {
                ended.get();
            }
        }
        SOON.until(() -> models.usedBytes() == oneModel);
    }

    @Test
    void aCheckpointOfTheWrongKindIsFreedAndTheOldModelServesOn() throws Exception {
        serve(1);
        long oneModel = models.usedBytes();

        configure(save("another.weight", 2));

        SOON.until(() -> models.peakBytes() >= 2 * oneModel && models.usedBytes() == oneModel);
        assertThat(server().apply(0)).containsOnly(1);
    }

    @Test
    void theModelOutlivesARedeploy() throws Exception {
        Files.delete(serve(1));
        Bundle bundle = hotbay.context().getServiceReference(LongFunction.class).getBundle();

        bundle.update();

        assertThat(server().apply(0)).containsOnly(1);
    }

    private Path serve(int version) throws IOException {
        Path file = save("embedding.weight", version);
        configure(file);
        SOON.ignoreException(IllegalStateException.class).until(() -> server().apply(0)[0] == version);
        return file;
    }

    private Path save(String name, int version) {
        Path file = folder.resolve(version + ".safetensors");
        try (Tensor table = hotbay.service(Devices.class).preferred().allocate(DataType.FLOAT32, TOKENS, WIDTH)) {
            table.write(filled(TOKENS * WIDTH, version));
            hotbay.service(Checkpoints.class).save(file, Map.of(name, table), Map.of());
        }
        return file;
    }

    private void configure(Path checkpoint) throws IOException {
        hotbay.service(ConfigurationAdmin.class)
                .getConfiguration("embeddings", "?")
                .update(FrameworkUtil.asDictionary(Map.of("checkpoint", checkpoint.toString())));
    }

    @SuppressWarnings("unchecked")
    private LongFunction<float[]> server() {
        return hotbay.service(LongFunction.class);
    }

    private static float[] filled(int length, float value) {
        float[] values = new float[length];
        Arrays.fill(values, value);
        return values;
    }
}
