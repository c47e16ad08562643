package dev.hotbay.model.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Metric;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.ModelStats;
import dev.hotbay.model.Outputs;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class RunTest extends ModelFixture {
    @Test
    void repeatedRunsShareOneBlockForTemporariesYetCopyNoOutputAndKeepNothing() {
        Model model = open(3);
        engine.scratchBytes = 1000;
        for (int run = 0; run < 3; run++) {
            try (Outputs outputs = model.run(Map.of("x", x))) {
                assertThat(outputs.tensor("y").address()).isEqualTo(engine.lastOutput);
                assertThat(outputs.tensor("y").toFloatArray()).containsExactly(4, 5);
                assertThat(scope.usedBytes()).isEqualTo(MIB + 16);
            }
        }
        var gate = new CountDownLatch(1);
        try (Outputs outputs = blockedRun(model, x, gate)) {
            assertThat(scope.usedBytes()).as("the slab").isEqualTo(MIB + 1024 + 64);
            gate.countDown();
            outputs.computed().await();
        }
    }

    @Test
    void tensorsAreUsedInPlaceAndOutputsOutliveTheEngine() {
        Model model = open(3);
        assertThat(model.inputs()).hasToString("[x: float32[n]]");
        assertThat(scope.usedBytes()).isEqualTo(MIB).isEqualTo(model.stats().bytes());
        try (Outputs outputs = model.run(Map.of("x", x))) {
            model.close();
            models.removeEngine(engine);

            assertThat(engine.lastInput).isEqualTo(x.address());
            assertThat(engine.lastOutput).isEqualTo(outputs.tensor("y").address());
            assertThat(outputs.tensor("y").toFloatArray()).containsExactly(4, 5);
            assertThat(outputs.tensor("echo").address()).isNotEqualTo(x.address());
            assertThat(outputs.tensor("echo").toFloatArray()).containsExactly(1, 2);
            assertThat(scope.usedBytes()).isEqualTo(16);
        }
    }

    @Test
    void theCallersOwnTensorIsWrittenAndStaysOpen() {
        Tensor y = vector(0, 0);
        open(3).run(Map.of("x", x), Map.of("y", y)).close();

        assertThat(engine.lastOutput).isEqualTo(y.address());
        assertThat(y.toFloatArray()).containsExactly(4, 5);
    }

    @Test
    void tensorsWithGapsAreStagedAndCounted() {
        Layout everyOther = Layout.strided(DataType.FLOAT32, new long[] {2}, new long[] {2});
        Tensor all = vector(1, 0, 2, 0);
        Buffer bytes = all.asBuffer();
        open(3).run(Map.of("x", bytes.tensor(0, everyOther)), Map.of("y", bytes.tensor(4, everyOther)))
                .close();

        assertThat(all.toFloatArray()).containsExactly(1, 4, 2, 5);
        assertThat(models.metrics()).contains(new Metric("hotbay.fallbacks", Map.of("what", "model"), true, 2));
    }

    @Test
    void aWrongRequestIsShownWhatWasExpected() {
        Model model = open(3);
        Map<String, Tensor> good = Map.of("x", x);
        Map<Runnable, String> cases = Map.of(
                () -> model.run(Map.of()), "it needs x: float32[n]",
                () -> model.run(Map.of("z\n", x)), "no input named z\\n. Its inputs are x: float32[n]",
                () -> model.run(Map.of("x", host.allocate(DataType.INT64, 2))), "x: float32[n], but was given int64[2]",
                () -> model.run(Map.of("x", host.allocate(DataType.FLOAT32, 2, 1))), "given float32[2, 1]",
                () -> model.run(good, Map.of("q", vector(0, 0))), "no output named q",
                () -> model.run(good, Map.of("y", vector(0, 0).asReadOnly())), "read-only",
                () -> model.run(good, Map.of("y", x)), "overlaps that of x",
                () -> model.submit(Map.of(), Map.of(), LONG), "it needs x",
                () -> model.run(good, Map.of(), Duration.ZERO), "above zero");
        cases.forEach((call, words) ->
                assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(words));
        assertThat(engine.runs).hasValue(0);
    }

    @Test
    void aBadFileIsNamed() {
        Map.of(
                        write("text.add", "hello"),
                        "no model",
                        folder.resolve("absent.add"),
                        "does not exist",
                        folder,
                        "not a file",
                        write("lacks.add", "1 8 data"),
                        "external file data does not exist",
                        write("escapes.add", "1 8 a/../../data"),
                        "outside its folder")
                .forEach((file, words) -> assertThatThrownBy(() -> models.open(file, device))
                        .isInstanceOf(ModelException.class)
                        .hasMessageContainingAll(file.toString(), words));
        assertThat(models.list()).isEmpty();
    }

    @Test
    void aQueuedRunKeepsItsPlaceAndItsClosedArguments() {
        Model model = open(3);
        Tensor input = vector(0, 0);
        Tensor y = vector(0, 0);
        Tensor copy = vector(0, 0);
        var start = new CompletableFuture<Void>();
        try (DeviceStream stream = host.newStream()) {
            stream.waitFor(Completion.of(start));
            stream.copy(x, input);
            model.enqueue(stream, Map.of("x", input), Map.of("y", y)).close();
            stream.copy(y, copy);
            input.close();
            y.close();
            model.close();
            start.complete(null);
            stream.synchronize();
        }
        assertThat(copy.toFloatArray()).containsExactly(4, 5);
    }

    @Test
    void workOnTheOutputOfACancelledRunIsSkipped() {
        Model model = open(3);
        Tensor y = vector(0, 0);
        var start = new CompletableFuture<Void>();
        try (DeviceStream stream = host.newStream()) {
            stream.waitFor(Completion.of(start));
            Outputs first = model.enqueue(stream, Map.of("x", x), Map.of("y", y));
            Outputs second = model.enqueue(stream, Map.of("x", y), Map.of());
            first.cancel();
            start.complete(null);
            assertThatThrownBy(second::tensors).isInstanceOf(CancellationException.class);
        }
        assertThat(engine.runs).hasValue(0);
    }

    @Test
    void aCaptureRefusesARunAndGoesOn() {
        Model model = open(3);
        try (DeviceStream stream = host.newStream();
                Capture _ = stream.beginCapture()) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> model.enqueue(stream, Map.of("x", x), Map.of()))
                    .withMessageContaining("cannot be captured");
            assertThat(stream.isCapturing()).isTrue();
        }
    }

    @Test
    void aRunIsStoppedAloneByCancellingOrItsTimeOut() {
        Model model = open(3);
        var gate = new CountDownLatch(1);
        try (Outputs kept = blockedRun(model, x, gate);
                Outputs cancelled = blockedRun(model, x, gate)) {
            cancelled.cancel();
            assertThatThrownBy(cancelled::tensors).isInstanceOf(CancellationException.class);
            engine.gate = gate;
            assertThatThrownBy(() -> model.run(Map.of("x", x), Map.of(), Duration.ofMillis(20)))
                    .isInstanceOf(WaitTimeoutException.class);
            gate.countDown();
            assertThat(kept.tensor("y").toFloatArray()).containsExactly(4, 5);
        }
        assertThat(addend(model)).isEqualTo(3);
        assertThat(model.stats())
                .extracting(ModelStats::runs, ModelStats::failures)
                .containsExactly(4L, 2L);
    }

    @Test
    void closingTheModelTheTensorAndTheBundleLetsARunEnd() {
        Model model = open(3);
        Tensor input = vector(1, 2);
        var gate = new CountDownLatch(1);
        try (Outputs outputs = blockedRun(model, input, gate)) {
            input.close();
            model.close();
            models.close();
            var _ = vector(7, 7); // It would get the closed tensor's block.
            assertThatIllegalStateException().isThrownBy(() -> addend(model));
            gate.countDown();
            assertThat(outputs.tensor("y").toFloatArray()).containsExactly(4, 5);
        }
    }

    @Test
    void closingTheScopeFailsARunAndKeepsItsMemoryUntilThen() {
        var gate = new CountDownLatch(1);
        try (Outputs outputs = blockedRun(open(3), x, gate)) {
            scope.close();
            assertThat(scope.usedBytes()).isGreaterThan(MIB);
            gate.countDown();
            assertThatIllegalStateException().isThrownBy(outputs::tensors).withMessageContaining("closed");
        }
        assertThat(models.list()).isEmpty();
    }
}
