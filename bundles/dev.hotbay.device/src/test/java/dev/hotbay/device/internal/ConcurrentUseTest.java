package dev.hotbay.device.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ConcurrentUseTest {
    private static final int THREADS = 8;

    @ParameterizedTest
    @EnumSource
    void platformAndVirtualThreadsEachSeeTheirOwnBytes(TestDevice.Sort sort) throws Exception {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream shared = test.device.newStream()) {
            AtomicLong requests = new AtomicLong();
            inParallel(random -> {
                try (DeviceStream own = test.device.newStream()) {
                    for (int round = 0; round < 150; round++) {
                        roundTrip(test, random, own, shared);
                        requests.addAndGet(2);
                    }
                }
            });
            test.device.synchronize();
            test.pool.emptyCache();
            CacheStats stats = test.pool.stats();
            assertThat(stats.get("active_requests.allocated")).isEqualTo(requests.get());
            assertThat(stats.get("active_requests.freed")).isEqualTo(requests.get());
            assertThat(stats.get("allocated_bytes.current")).isZero();
            assertThat(test.scopes.own().usedBytes()).isZero();
        }
    }

    @Test
    void threadsTogetherNeverPassAQuota() throws Exception {
        try (TestDevice test = new TestDevice(TestDevice.Sort.HOST);
                Scope tenant = test.scopes.named("tenant")) {
            tenant.setQuota(10_000);
            Device device = test.device.in(tenant);
            AtomicLong live = new AtomicLong();
            inParallel(random -> {
                for (int round = 0; round < 20_000; round++) {
                    try (Buffer buffer = device.allocate(random.nextInt(6000))) {
                        assertThat(live.addAndGet(buffer.byteSize())).isLessThanOrEqualTo(10_000);
                        live.addAndGet(-buffer.byteSize());
                    } catch (QuotaExceededException expected) {
                        // Others hold the rest.
                    }
                }
            });
            assertThat(tenant.peakBytes()).isBetween(5000L, 10_000L);
            device.allocate(10_000).close();
        }
    }

    @Test
    void closingRacesWithUseAndEitherWinsCleanly() throws Exception {
        try (TestDevice test = new TestDevice(TestDevice.Sort.HOST)) {
            test.runtime.configure(Map.of("max_cached_bytes", "0"));
            for (int round = 0; round < 30; round++) {
                Buffer buffer = test.device.allocateZeroed(4 << 20);
                inParallel(random -> {
                    try {
                        for (int step = 0; step < 20; step++) {
                            switch (random.nextInt(40) / 13) {
                                case 0 ->
                                    assertThat(buffer.segment().get(ValueLayout.JAVA_LONG, 3 << 20))
                                            .isZero();
                                case 1 -> buffer.slice(8, 8).close();
                                case 2 -> buffer.fill((byte) 0);
                                default -> buffer.close();
                            }
                        }
                    } catch (IllegalStateException e) {
                        assertThat(e).hasMessageContaining("closed");
                    }
                });
                buffer.close();
            }
        }
    }

    private static void roundTrip(TestDevice test, Random random, DeviceStream own, DeviceStream shared) {
        int size = random.nextBoolean() ? 512 : 1 + random.nextInt(9000);
        byte value = (byte) random.nextInt();
        try (Buffer back = test.pool.acquire(size)) {
            back.fill((byte) ~value);
            if (random.nextInt(4) == 0) {
                try (Capture capture = own.beginCapture()) {
                    through(test, own, own, back, value);
                    try (Graph graph = capture.end()) {
                        graph.replay(random.nextBoolean() ? own : shared).await(TestDevice.PATIENCE);
                    }
                }
            } else {
                DeviceStream second = random.nextBoolean() ? own : shared;
                through(test, random.nextBoolean() ? own : shared, second, back, value);
                second.mark().await(TestDevice.PATIENCE);
            }
            assertThat(back.toByteArray()).isEqualTo(TestDevice.bytes(size, value));
        }
        if (random.nextInt(20) == 0) {
            test.pool.emptyCache();
            test.device.cache().emptyCache();
        }
    }

    /** Closes both buffers on the way while their work is still queued. */
    private static void through(TestDevice test, DeviceStream up, DeviceStream down, Buffer back, byte value) {
        try (Buffer source = test.pool.acquire(back.byteSize(), up);
                Buffer onDevice = up.allocate(back.byteSize())) {
            source.fill(value);
            down.waitFor(up.copy(source, onDevice));
            down.copy(onDevice, back);
        }
    }

    private static void inParallel(Consumer<Random> body) throws Exception {
        List<FutureTask<Void>> tasks = new ArrayList<>();
        for (int index = 0; index < THREADS; index++) {
            Random random = new Random(index);
            FutureTask<Void> task = new FutureTask<>(() -> body.accept(random), null);
            (index % 2 == 0 ? Thread.ofPlatform().daemon() : Thread.ofVirtual()).start(task);
            tasks.add(task);
        }
        for (FutureTask<Void> task : tasks) {
            task.get(2, TimeUnit.MINUTES);
        }
    }
}
