package dev.hotbay.itests.osgi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.ModelStats;
import dev.hotbay.model.Models;
import dev.hotbay.model.Outputs;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.jar.JarFile;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.apache.felix.hc.api.HealthCheck;
import org.apache.felix.hc.api.Result;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import org.ops4j.pax.exam.Configuration;
import org.ops4j.pax.exam.CoreOptions;
import org.ops4j.pax.exam.Option;
import org.ops4j.pax.exam.OptionUtils;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkUtil;

/** ONNX models under eight threads, through swaps, evictions and an upgrade of ONNX Runtime. */
public class ModelsTest extends InFramework {
    private static final long MIB = 1 << 20;

    private Models models;
    private Scope scope;
    private Device device;
    private Tensor ones;

    @Configuration
    @Override
    public Option[] framework() {
        ModelFiles.write();
        return OptionUtils.combine(super.framework(), CoreOptions.bootDelegationPackage("jdk.jfr.internal.*"));
    }

    @Before
    public void install() throws Exception {
        stack.install("device", "driver.host", "model");
        Bundle server = stack.application("server");
        models = Stack.service(server, Models.class);
        scope = Stack.service(server, Scopes.class).named("tenant");
        device = Stack.device(server, Vendor.HOST).in(scope);
        ones = device.allocate(DataType.FLOAT32, 1, ModelFiles.WIDTH);
        float[] values = new float[ModelFiles.WIDTH];
        Arrays.fill(values, 1);
        ones.write(values);
    }

    @After
    public void closeScope() {
        scope.close();
    }

    @Test
    public void twoHundredSwapsFailNoRunAndLeaveMemoryFlat() throws Exception {
        stack.install("engine.onnx");
        try (Model model = models.open(ModelFiles.of(0), device)) {
            long bytes = scope.usedBytes();
            underLoad(() -> ask(model), () -> swap(model, 10));
            Footprint before = Footprint.measure();
            long runs = underLoad(() -> ask(model), () -> swap(model, 200));
            Footprint after = Footprint.measure();

            System.out.printf("200 swaps, %d runs; before %s, after %s%n", runs, before, after);
            assertThat(model.stats().generation()).isEqualTo(211);
            assertThat(model.stats().failures()).isZero();
            assertThat(scope.usedBytes()).isEqualTo(bytes);
            assertThat(after.descriptors()).isLessThan(before.descriptors() + 10);
            assertThat(after.threads()).isLessThan(before.threads() + 20);
            assertThat(after.mappings()).isLessThan(before.mappings() + 50);
            // Leaked weights would be 200 MiB, and the Java heap is part of the figure.
            assertThat(after.residentKiB() - before.residentKiB()).isLessThan(100 << 10);
        }
    }

    @Test
    public void tenModelsServeUnderAQuotaThatFitsThree() throws Exception {
        stack.install("engine.onnx");
        List<Model> ten = new ArrayList<>(List.of(models.open(ModelFiles.of(0), device)));
        long each = ten.getFirst().stats().bytes();
        assertThat(each).isBetween(MIB, 2 * MIB);
        scope.setQuota(3 * each + each / 2);
        for (int number = 1; number < ModelFiles.COUNT; number++) {
            ten.add(models.open(ModelFiles.of(number), device));
        }
        var random = new Random(1);
        long wanted = FULL ? 5000 : 60;
        long runs = underLoad(
                () -> {
                    int number = random.nextInt(ten.size());
                    assertThat(ask(ten.get(number))).isEqualTo(number);
                },
                () -> Await.until("models have come and gone", () -> evictions() > wanted));

        System.out.printf(
                "%d runs, %d evictions, peak %d of %d%n",
                runs, evictions(), scope.peakBytes(), scope.quota().orElseThrow());
        assertThat(models.list().stream()
                        .filter(model -> model.engine().isPresent())
                        .count())
                .isBetween(1L, 3L);
        assertThat(scope.peakBytes()).isLessThanOrEqualTo(scope.quota().orElseThrow());
        ten.forEach(Model::close);
        assertThat(scope.usedBytes()).isEqualTo(ones.byteSize());
    }

    @Test
    public void aNewerOnnxRuntimeTakesOverAndTheOldClassLoaderGoes() throws Exception {
        Bundle old = stack.install(engineWithOlderRuntime());
        List<WeakReference<ClassLoader>> retired = new ArrayList<>();
        try (Model model = models.open(ModelFiles.of(7), device);
                Outputs early = model.run(Map.of("x", ones))) {
            assertThat(engineStatus()).contains("1.0.0 is serving", "ONNX Runtime 1.26.");
            underLoad(() -> assertThat(ask(model)).isEqualTo(7), () -> {
                awaitRuns(model);
                stack.install("engine.onnx");
                assertThat(engineStatus()).contains("ONNX Runtime 1.29.", "1.0.0 is on standby");
                awaitRuns(model);
                retired.add(stack.uninstall(old));
                awaitRuns(model);
            });
            Await.collected(retired);

            assertThat(model.stats().failures()).isZero();
            assertThat(early.tensor("product").toFloatArray()).containsOnly(7);
        }
    }

    @Test
    public void anOperatorSeesAFailedSwapAndEachRun() throws Exception {
        stack.install("engine.onnx", "monitor");
        Path file = Files.createTempFile("models", ".jfr");
        HealthCheck health = Stack.service(context.getBundle(), HealthCheck.class, "(hc.name=Hotbay models)");
        try (var recording = new Recording();
                Model model = models.open(ModelFiles.of(1), device)) {
            recording.start();
            ask(model);
            recording.dump(file);
            assertThat(RecordingFile.readAllEvents(file))
                    .filteredOn(event -> event.getEventType().getName().equals("dev.hotbay.ModelRun"))
                    .extracting(event -> event.getString("model"))
                    .containsExactly("model-1");

            assertThat(health.execute().isOk()).isTrue();
            assertThatThrownBy(model.replace(file)::await).isInstanceOf(ModelException.class);
            assertThat(health.execute().getStatus()).isEqualTo(Result.Status.WARN);
        } finally {
            Files.delete(file);
        }
    }

    @Test
    public void theModelBundleAndTheEngineLeaveDuringRuns() throws Exception {
        Bundle engine = stack.install("engine.onnx");
        Model model = models.open(ModelFiles.of(2), device);
        underLoad(
                () -> {
                    try {
                        assertThat(ask(model)).isEqualTo(2);
                    } catch (IllegalStateException e) {
                        assertThat(e).hasMessageContaining("is closed");
                    }
                },
                () -> {
                    awaitRuns(model);
                    FrameworkUtil.getBundle(models.getClass()).stop();
                    Await.collected(List.of(stack.uninstall(engine)));
                });
        assertThat(scope.usedBytes()).isEqualTo(ones.byteSize());
    }

    /** The number of the model that answered, which must be the same in every element. */
    private int ask(Model model) {
        try (Outputs outputs = model.run(Map.of("x", ones))) {
            float[] scaled = outputs.tensor("scaled").toFloatArray();
            assertThat(Arrays.mismatch(scaled, outputs.tensor("product").toFloatArray()))
                    .isEqualTo(-1);
            return (int) scaled[0];
        }
    }

    private void swap(Model model, int times) {
        for (int swap = 1; swap <= times; swap++) {
            model.replace(ModelFiles.of(swap % ModelFiles.COUNT)).await();
            assertThat(ask(model)).isEqualTo(swap % ModelFiles.COUNT);
        }
    }

    private long evictions() {
        return models.list().stream().mapToLong(ModelStats::evictions).sum();
    }

    private String engineStatus() throws Exception {
        return stack.status().stream()
                .filter(each -> each.role().equals("engine"))
                .findAny()
                .orElseThrow()
                .detail();
    }

    private static void awaitRuns(Model model) throws Exception {
        long runs = model.stats().runs();
        Await.until("the load goes on", () -> model.stats().runs() > runs + 24);
    }

    /** The engine's bundle as an earlier revision would be, with ONNX Runtime 1.26 inside. */
    private static byte[] engineWithOlderRuntime() throws IOException {
        String library = "linux-" + System.getProperty("os.arch").replace("amd64", "x64") + "/libonnxruntime.so";
        try (var makers = new JarFile(
                Jars.root().resolve("itests/osgi/target/onnxruntime-older.jar").toFile())) {
            byte[] older = makers.getInputStream(makers.getEntry("ai/onnxruntime/native/" + library))
                    .readAllBytes();
            return Jars.edited(
                    "engine.onnx", Map.of("Bundle-Version", "1.0.0"), Map.of("onnxruntime/" + library, older));
        }
    }

    /** Repeats a request on eight threads, two of them virtual, while an action runs. It counts the requests. */
    private static long underLoad(Runnable request, Action action) throws Exception {
        var going = new AtomicBoolean(true);
        var requests = new AtomicLong();
        CompletableFuture<?>[] callers = new CompletableFuture<?>[8];
        Arrays.setAll(
                callers,
                index -> CompletableFuture.runAsync(
                        () -> {
                            while (going.get()) {
                                request.run();
                                requests.incrementAndGet();
                                LockSupport.parkNanos(FULL ? 0 : 10_000_000); // Leaves a small machine time to load.
                            }
                        },
                        (index < 2 ? Thread.ofVirtual() : Thread.ofPlatform())::start));
        try {
            action.run();
        } finally {
            going.set(false);
            CompletableFuture.allOf(callers).join();
        }
        return requests.get();
    }

    private interface Action {
        void run() throws Exception;
    }
}
