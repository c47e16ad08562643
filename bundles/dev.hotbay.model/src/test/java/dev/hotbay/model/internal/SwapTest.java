package dev.hotbay.model.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.Metric;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.ModelOptions;
import dev.hotbay.model.Outputs;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Version;

class SwapTest extends ModelFixture {
    @Test
    void aRunEndsOnTheModelThatItBeganOn() {
        Model model = open(1);
        var gate = new CountDownLatch(1);
        try (Outputs old = blockedRun(model, x, gate)) {
            model.replace(file(2));
            model.replace(file(3)).await();
            assertThat(engine.runs)
                    .as("the blocked run, and a warm-up for each")
                    .hasValue(3);
            assertThat(addend(model)).isEqualTo(3);
            gate.countDown();
            assertThat(old.tensor("y").toFloatArray()).containsExactly(2, 3);
        }
        assertThat(engine.sessions).hasValue(1);
        assertThat(model.stats().generation()).isEqualTo(3);
    }

    @Test
    void aBadFileOrAFailedWarmUpLeavesTheOldOneServing() {
        Model model = open(1);
        assertThatThrownBy(model.replace(write("bad.add", "junk"))::await).isInstanceOf(ModelException.class);
        assertThat(model.stats().problem().orElseThrow()).contains("bad.add");
        assertThatIllegalArgumentException()
                .isThrownBy(model.replace(file(2), ModelOptions.defaults().withWarmUp(Map.of("z", x)))::await);
        assertThat(addend(model)).isEqualTo(1);

        model.replace(file(2), ModelOptions.defaults().withWarmUp(Map.of("x", x)))
                .await();
        assertThat(model.stats().problem()).isEmpty();
    }

    @Test
    void swapsAndUpgradesAtOnceFailNoRun() {
        Model model = open(0);
        underLoad(() -> addend(model), () -> {
            AddingEngine old = engine;
            for (int step = 1; step <= 30; step++) {
                var next = new AddingEngine();
                Completion swap = model.replace(file(step));
                models.addEngine(next, new Version(1, step, 0));
                models.removeEngine(old);
                swap.await();
                assertThat(addend(model)).isEqualTo(step);
                assertThat(old.started).isFalse();
                assertThat(old.breaches).isEmpty();
                old = next;
            }
        });
    }

    @Test
    void aRevisionThatCannotStartOrLoadAModelIsRefused() {
        Model model = open(1);
        var broken = new AddingEngine();
        broken.broken = true;
        var weak = new AddingEngine();
        weak.opensNothing = true;
        underLoad(() -> addend(model), () -> {
            models.addEngine(broken, new Version(2, 0, 0));
            models.addEngine(weak, new Version(3, 0, 0));
        });
        assertThat(weak.started).isFalse();
        assertThat(models.status().getFirst().detail())
                .contains("1.0.0 is serving", "library is missing", "no such operator");

        broken.broken = false;
        models.rescan();
        assertThat(model.stats().engine()).contains("add 2.0.0");
        models.removeEngine(broken);
        assertThat(model.stats().engine()).contains("add 1.0.0");
    }

    @Test
    void runsWaitWhileTheEnginesBundleIsUpdated() {
        Model model = open(1);
        underLoad(() -> addend(model), () -> {
            models.removeEngine(engine);
            assertThat(engine.started).isFalse();
            models.addEngine(engine, new Version(1, 0, 1));
        });
        assertThat(addend(model)).isEqualTo(1);
    }

    @Test
    void anEngineThatWaitsNoLongerCancelsItsRuns() {
        try (Outputs endless = blockedRun(open(1), x, new CountDownLatch(1))) {
            Thread.currentThread().interrupt(); // Cuts the wait short.
            models.removeEngine(engine);
            assertThat(Thread.interrupted()).isTrue();
            assertThatThrownBy(endless::tensors).isInstanceOf(DriverGoneException.class);
        }
        until(() -> !engine.started);
    }

    @Test
    void aRunThatWasAcceptedEndsThoughTheBundleStops() throws InterruptedException {
        Model model = open(1);
        var gate = new Semaphore(0);
        try (DeviceStream stream = host.newStream()) {
            stream.enqueueHost(List.of(), gate::acquireUninterruptibly);
            try (Outputs queued = model.enqueue(stream, Map.of("x", x), Map.of())) {
                Thread stopping = Thread.ofPlatform().start(() -> {
                    models.close();
                    models.removeEngine(engine);
                });
                until(() -> stopping.getState() == Thread.State.TIMED_WAITING || !stopping.isAlive());
                gate.release();
                assertThat(queued.tensor("y").toFloatArray()).containsExactly(2, 3);
                stopping.join();
            }
        }
    }

    @Test
    void metricsCountEachModelsRunsSwapsAndEvictions() {
        Model model = open(1);
        model.replace(file(2)).await();
        addend(model);
        assertThatIllegalArgumentException().isThrownBy(() -> model.run(Map.of()));
        scope.setQuota(MIB + MIB / 2);
        open(3);

        Map<String, String> tags = Map.of("model", "plus1", "device", device.id());
        assertThat(models.metrics())
                .contains(
                        new Metric("hotbay.model.runs", tags, true, 2),
                        new Metric("hotbay.model.swaps", tags, true, 1),
                        new Metric("hotbay.model.evictions", tags, true, 1),
                        new Metric("hotbay.model.bytes", tags, false, 0),
                        new Metric("hotbay.model.bytes", Map.of("model", "plus3", "device", device.id()), false, MIB),
                        new Metric("hotbay.failures", Map.of("what", "model", "device", device.id()), true, 1));
    }

    @Test
    void anEngineStartsOnlyOnNeedAndItsAbsenceIsExplained() {
        assertThat(engine.started).isFalse();
        engine.broken = true;
        assertThatThrownBy(() -> open(1))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("is missing");
        models.removeEngine(engine);
        assertThatThrownBy(() -> open(1))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("No engine");
    }
}
