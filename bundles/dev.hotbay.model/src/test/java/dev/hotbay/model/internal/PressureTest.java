package dev.hotbay.model.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.driver.host.internal.HostDriver;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelOptions;
import dev.hotbay.model.ModelStats;
import dev.hotbay.model.Outputs;
import dev.hotbay.model.internal.serving.ModelRuntime;
import dev.hotbay.model.internal.snapshot.SnapshotFolders;
import dev.hotbay.rig.Rig;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Version;

class PressureTest extends ModelFixture {
    private static final long FITS_THREE = 3 * MIB + MIB / 2;

    @Test
    void theLeastRecentlyUsedGivesWayAndReturnsFromItsSnapshot() {
        scope.setQuota(FITS_THREE);
        Model first = open(1);
        write("data", "2 0");
        Model second = models.open(write("plus2.add", "0 " + MIB + " data"), device);
        open(3);
        addend(first);
        open(4);
        write("data", "9 0");
        write("plus2.add", "junk");

        assertThat(loaded()).containsExactly("plus1", "plus3", "plus4");
        assertThat(addend(second)).isEqualTo(2);
        assertThat(loaded()).containsExactly("plus1", "plus2", "plus4");
        assertThat(scope.peakBytes()).isLessThanOrEqualTo(FITS_THREE);
    }

    @Test
    void anyAllocationEvictsButNeitherTheBusyNorThePinned() {
        scope.setQuota(FITS_THREE);
        models.open(file(1), device, ModelOptions.defaults().withEvictable(false));
        var gate = new CountDownLatch(1);
        try (Outputs busy = blockedRun(open(2), x, gate)) {
            open(3);
            try (Buffer _ = device.allocate(MIB)) {
                assertThat(loaded()).containsExactly("plus1", "plus2");
                assertThatThrownBy(() -> device.allocate(MIB)).isInstanceOf(QuotaExceededException.class);
            }
            gate.countDown();
            busy.computed().await();
        }
    }

    @Test
    void aRunPastTheQuotaFailsAloneAndEvictsNothingInVain() {
        scope.setQuota(FITS_THREE);
        Model model = open(1);
        open(2);
        var gate = new CountDownLatch(1);
        try (Outputs other = blockedRun(model, x, gate)) {
            for (long bytes : new long[] {10 * MIB, 1L << 40}) {
                engine.scratchBytes = bytes;
                assertThatThrownBy(() -> addend(model)).isInstanceOf(QuotaExceededException.class);
            }
            gate.countDown();
            assertThat(other.tensor("y").toFloatArray()).containsExactly(2, 3);
        }
        engine.scratchBytes = 64;
        assertThat(addend(model)).isEqualTo(1);
        assertThat(loaded()).hasSize(2);
    }

    @Test
    void aModelPastTheQuotaIsRefused() {
        scope.setQuota(MIB / 2);
        assertThatThrownBy(() -> open(1)).isInstanceOf(QuotaExceededException.class);
    }

    @Test
    void eightThreadsRunTenModelsWhereThreeFit() {
        scope.setQuota(FITS_THREE);
        engine.scratchBytes = MIB / 32;
        List<Model> ten = IntStream.range(0, 10).mapToObj(this::open).toList();
        var random = new Random(1);
        underLoad(
                () -> {
                    int index = random.nextInt(10);
                    assertThat(addend(ten.get(index))).isEqualTo(index);
                },
                () -> until(() -> engine.runs.get() > 1000));
        assertThat(scope.peakBytes()).isLessThanOrEqualTo(FITS_THREE);
    }

    @Test
    void aSwapWorksWhereOnlyOneModelFits() {
        scope.setQuota(MIB + MIB / 2);
        Model model = open(0);
        underLoad(
                () -> addend(model),
                () -> IntStream.rangeClosed(1, 20)
                        .forEach(next -> model.replace(file(next)).await()));
        assertThat(addend(model)).isEqualTo(20);
    }

    @Test
    void aTimeOutEndsTheWaitForABusyModel() {
        scope.setQuota(MIB + MIB / 2);
        Model evicted = open(1);
        var gate = new CountDownLatch(1);
        try (Outputs busy = blockedRun(open(2), x, gate)) {
            assertThatThrownBy(() -> evicted.run(Map.of("x", x), Map.of(), Duration.ofMillis(50)))
                    .isInstanceOf(WaitTimeoutException.class);
            assertThat(evicted.stats().problem()).isEmpty();
            gate.countDown();
            busy.computed().await();
        }
        assertThat(addend(evicted)).isEqualTo(1);
    }

    @Test
    void aRunWaitsForAnotherOfTheSameModelThatHoldsItsRoom() {
        scope.setQuota(FITS_THREE);
        Model model = open(1);
        engine.scratchBytes = 2 * MIB;
        var gate = new CountDownLatch(1);
        try (Outputs first = blockedRun(model, x, gate);
                Outputs second = model.submit(Map.of("x", x), Map.of(), LONG)) {
            until(() -> engine.runs.get() == 3); // The first, and both attempts at the second.
            gate.countDown();
            assertThat(first.tensor("y").toFloatArray()).containsExactly(2, 3);
            assertThat(second.tensor("y").toFloatArray()).containsExactly(2, 3);
        }
        assertThat(scope.peakBytes()).isLessThanOrEqualTo(FITS_THREE);
    }

    @Test
    void aFullDeviceEvictsTheModelsOfAnyScope() {
        try (Rig small = Rig.of(hostOf(70 * MIB));
                var runtime =
                        new ModelRuntime(small.devices(), small.scopes(), new SnapshotFolders(List.of(snapshots)))) {
            var own = new AddingEngine();
            runtime.addEngine(own, new Version(1, 0, 0));
            Device tenant = small.device().in(small.scopes().named("tenant"));
            Model older = runtime.open(write("older.add", "1 " + 30 * MIB), tenant);
            Model newer = runtime.open(write("newer.add", "2 " + 30 * MIB), tenant);
            small.device().allocate(30 * MIB).close();
            assertThat(older.stats().evictions()).isEqualTo(1);
            assertThat(newer.stats().evictions()).isZero();
            assertThat(own.breaches).isEmpty();
        }
    }

    /** The host, with so many bytes to give in all. */
    private static Driver hostOf(long bytes) {
        var host = new HostDriver();
        var left = new AtomicLong(bytes);
        return stub(Driver.class, (_, method, arguments) -> {
            if (method.getName().equals("allocate") && left.addAndGet(-(long) arguments[1]) < 0) {
                throw new MemoryExhaustedException("It is full.");
            }
            return method.invoke(host, arguments);
        });
    }

    private List<String> loaded() {
        return models.list().stream()
                .filter(each -> each.engine().isPresent())
                .map(ModelStats::name)
                .toList();
    }
}
