package dev.hotbay.model.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.core.Scope;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.model.Model;
import dev.hotbay.model.Outputs;
import dev.hotbay.model.internal.serving.ModelRuntime;
import dev.hotbay.model.internal.snapshot.SnapshotFolders;
import dev.hotbay.rig.Rig;
import dev.hotbay.shared.concurrent.Backoff;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.osgi.framework.Version;

/** The model bundle on the host with the adding engine. Every test must leave no byte, file or breach behind. */
abstract class ModelFixture {
    static final int MIB = 1 << 20;
    static final Duration LONG = Duration.ofSeconds(60);

    @TempDir
    Path folder;

    @TempDir
    Path snapshots;

    final Rig rig = Rig.host();
    final AddingEngine engine = new AddingEngine();
    final Scope scope = rig.scopes().named("tenant");
    final Device host = rig.device().in(rig.scopes().named("caller"));
    final Device device = host.in(scope);
    final Tensor x = vector(1, 2);
    ModelRuntime models;

    @BeforeEach
    void start() {
        models = new ModelRuntime(rig.devices(), rig.scopes(), new SnapshotFolders(List.of(snapshots)));
        models.addEngine(engine, new Version(1, 0, 0));
    }

    @AfterEach
    void nothingIsLeft() {
        models.close();
        models.removeEngine(engine);
        until(() -> scope.usedBytes() == 0 && snapshots.toFile().list().length == 0);
        assertThat(engine.started).isFalse();
        assertThat(engine.breaches).isEmpty();
        rig.close();
    }

    static void until(BooleanSupplier condition) {
        assertThat(Backoff.SLEEPING.until(condition, Duration.ofSeconds(20))).isTrue();
    }

    static <T> T stub(Class<T> type, InvocationHandler answers) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, answers));
    }

    Path write(String name, String text) {
        try {
            return Files.writeString(folder.resolve(name), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Path file(int addend) {
        return write("plus" + addend + ".add", addend + " " + MIB);
    }

    Model open(int addend) {
        return models.open(file(addend), device);
    }

    Tensor vector(float... values) {
        Tensor tensor = host.allocate(DataType.FLOAT32, values.length);
        tensor.write(values);
        return tensor;
    }

    /** What the model adds. */
    int addend(Model model) {
        try (Outputs outputs = model.run(Map.of("x", x))) {
            float[] y = outputs.tensor("y").toFloatArray();
            assertThat(y[1] - y[0]).isEqualTo(1);
            return (int) y[0] - 1;
        }
    }

    /** Starts a run, which waits in the engine until the gate opens. */
    Outputs blockedRun(Model model, Tensor input, CountDownLatch gate) {
        engine.gate = gate;
        Outputs outputs = model.submit(Map.of("x", input), Map.of(), LONG);
        engine.atGate.acquireUninterruptibly();
        engine.gate = null;
        return outputs;
    }

    /** Repeats a step on four platform and four virtual threads while the action runs, and throws any failure. */
    static void underLoad(Runnable step, Runnable action) {
        AtomicBoolean going = new AtomicBoolean(true);
        CompletableFuture<?>[] workers = IntStream.range(0, 8)
                .mapToObj(index -> CompletableFuture.runAsync(
                        () -> {
                            do {
                                step.run();
                                Thread.yield();
                            } while (going.get());
                        },
                        (index % 2 == 0 ? Thread.ofPlatform() : Thread.ofVirtual())::start))
                .toArray(CompletableFuture<?>[]::new);
        try {
            action.run();
        } finally {
            going.set(false);
        }
        CompletableFuture.allOf(workers).join();
    }
}
