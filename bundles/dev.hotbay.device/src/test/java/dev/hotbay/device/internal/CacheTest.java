package dev.hotbay.device.internal;

import static dev.hotbay.device.internal.TestDevice.PATIENCE;
import static dev.hotbay.device.internal.TestDevice.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.internal.TestDevice.Sort;
import dev.hotbay.device.spi.PinnedCaches.Policy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CacheTest {
    private static final int MIB = 1 << 20;

    @Test
    void outOfMemoryEmptiesTheCacheAndTriesAgainBeforeItFails() {
        try (TestDevice test = new TestDevice(Sort.GPU)) {
            test.gpu().gpu.capacity = 4 * MIB;
            test.device.allocate(3 * MIB).close();
            try (Buffer _ = test.device.allocate(4 * MIB)) {
                assertThatThrownBy(() -> test.device.allocate(1))
                        .isInstanceOfSatisfying(
                                MemoryExhaustedException.class,
                                e -> assertThat(e.code()).hasValue(2))
                        .hasMessageContaining("4194304 bytes in use");
            }
            assertThat(test.scopes.own().usedBytes()).isZero();
        }
    }

    @Test
    void outOfMemoryTakesWhatFinishedWorkHasLetGoOf() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream()) {
            test.gpu().gpu.capacity = 4 * MIB;
            try (Buffer all = test.device.allocate(4 * MIB)) {
                long refusals = test.gpu().count("full");
                stream.enqueueHost(
                        List.of(all),
                        () -> TestDevice.eventually(() -> test.gpu().count("full") == refusals + 3));
            }
            test.device.allocate(3 * MIB).close();
            assertThat(test.gpu().count("allocate")).isOne();
        }
    }

    @Test
    void outOfMemoryDuringACaptureKeepsTheCacheAndUsesALargerBlock() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream()) {
            test.gpu().gpu.capacity = MIB;
            test.device.allocate(MIB).close();
            try (Capture _ = stream.beginCapture()) {
                assertThatThrownBy(() -> stream.allocate(2 * MIB)).hasMessageContaining("open capture");
                stream.allocate(100).close();
            }
        }
    }

    @Test
    void whatOnlyANamedScopeKeptIsReclaimedOnceTheBundleHasStopped() {
        try (TestDevice test = new TestDevice(Sort.HOST)) {
            Scope models = test.scopes.named("models");
            models.keep("weights", test.device.in(models).allocate(64));
            CompletableFuture<Void> empty = new CompletableFuture<>();
            test.runtime.stop(() -> empty.complete(null));
            TestDevice.eventually(() -> {
                System.gc();
                return empty.isDone();
            });
            assertThat(models.usedBytes()).isZero();
        }
    }

    @Test
    void idleDeviceMemoryStaysWithinItsCapAndTheStalestGoesFirst() {
        try (TestDevice test = new TestDevice(Sort.GPU)) {
            test.runtime.configure(Map.of("max_cached_bytes", "10MiB"));
            List<Buffer> buffers = Stream.of(6, 7, 11)
                    .map(size -> test.device.allocate((long) size * MIB))
                    .toList();
            buffers.get(0).close();
            buffers.get(1).close();
            assertThat(test.device.outstandingBytes()).isEqualTo((7 + 11) * MIB);
            buffers.get(2).close();
            assertThat(test.device.outstandingBytes())
                    .as("one past the cap displaces no other")
                    .isEqualTo(7 * MIB);
            test.device.allocate(5 * MIB).close();
            assertThat(test.gpu().count("allocate")).isEqualTo(3);
        }
    }

    @Test
    void atItsCapThePoolGivesBackThenWaitsThenFails() throws Exception {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Buffer target = test.device.allocate(4 * MIB)) {
            test.poolControls.configure(new Policy(4 * MIB, Duration.ZERO, false));
            test.pool.acquire(MIB).close();
            Runnable resume = test.stall(stream);
            try (Buffer all = test.pool.acquire(4 * MIB)) {
                stream.copy(all, target);
            }
            assertThatThrownBy(() -> test.pool.acquire(1))
                    .isInstanceOf(MemoryExhaustedException.class)
                    .hasMessageContaining("max_bytes");

            test.poolControls.configure(new Policy(4 * MIB, PATIENCE, false));
            CompletableFuture<Buffer> waiting = CompletableFuture.supplyAsync(() -> test.pool.acquire(2 * MIB));
            resume.run();
            waiting.get(30, TimeUnit.SECONDS).close();
            assertThat(test.pool.stats().get("allocated_bytes.peak")).isEqualTo(4 * MIB);
        }
    }

    @Test
    void aPoolFullOfIdleBlocksStillServesDuringACapture() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream()) {
            test.poolControls.configure(new Policy(MIB, Duration.ZERO, false));
            test.pool.acquire(MIB).close();
            try (Capture _ = stream.beginCapture();
                    Buffer small = test.pool.acquire(100, stream)) {
                assertThat(small.byteSize()).isEqualTo(100);
            }
        }
    }

    @Test
    void expandableBlocksSharePagesAndKeepTheirBytes() {
        try (TestDevice test = new TestDevice(Sort.HOST)) {
            test.poolControls.configure(new Policy(1L << 30, Duration.ZERO, true));
            Random random = new Random(1);
            List<Buffer> live = new ArrayList<>();
            for (int step = 0; step < 300; step++) {
                Buffer buffer = test.pool.acquire(1 + random.nextInt(300_000));
                buffer.fill((byte) buffer.byteSize());
                live.add(buffer);
                if (random.nextBoolean()) {
                    live.remove(random.nextInt(live.size())).close();
                    test.pool.emptyCache();
                }
            }
            long lowest = live.stream().mapToLong(Buffer::address).min().orElseThrow();
            for (Buffer buffer : live) {
                assertThat(buffer.address() - lowest).isLessThan(64 * MIB);
                assertThat(buffer.toByteArray()).isEqualTo(bytes((int) buffer.byteSize(), (int) buffer.byteSize()));
                buffer.close();
            }
            test.pool.emptyCache();
            assertThat(test.device.outstandingBytes()).isZero();
        }
    }

    @Test
    void aDriverWithoutExpandableSegmentsGoesOnWithBlocksAndMayCapture() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream()) {
            test.poolControls.configure(new Policy(MIB, Duration.ZERO, true));
            test.pool.acquire(8).close();
            stream.beginCapture().close();
            assertThat(test.gpu().count("allocatePinned")).isOne();
        }
    }

    @Test
    void aQuotaLoweredBelowWhatIsHeldRefusesUntilEnoughIsClosed() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                Scope tenant = test.scopes.named("tenant")) {
            Device device = test.device.in(tenant);
            Buffer large = device.allocate(1000);
            Buffer small = device.allocate(100);
            tenant.setQuota(500);
            small.close();
            assertThatThrownBy(() -> device.allocate(50)).isInstanceOf(QuotaExceededException.class);
            test.device.allocate(5000).close();
            large.close();
            assertThatThrownBy(() -> device.allocate(501)).isInstanceOf(QuotaExceededException.class);
            assertThat(device.allocate(500).byteSize()).isEqualTo(500);
        }
    }

    @Test
    void whatIsRetainedOutlivesItsBundleAndIsChargedToItsNewScope() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                Scope models = test.scopes.named("models")) {
            Buffer loaded = test.runtime.devicesFor(2, "app").preferred().allocateZeroed(64);
            models.keep("weights", loaded.retain(models));
            test.runtime.bundleStopped(2);

            assertThat(loaded.isOpen()).isFalse();
            Scope again = test.runtime.scopesFor(2, "app").named("models");
            assertThat(again.usedBytes()).isEqualTo(64);
            assertThat(again.kept("weights", Buffer.class).orElseThrow().toByteArray())
                    .isEqualTo(bytes(64, 0));
        }
    }
}
