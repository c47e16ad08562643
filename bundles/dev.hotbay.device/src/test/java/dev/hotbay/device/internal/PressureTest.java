package dev.hotbay.device.internal;

import static dev.hotbay.device.internal.TestDevice.PATIENCE;
import static dev.hotbay.device.internal.TestDevice.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.hotbay.core.Lease;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.core.Reclaimer;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Shortage;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PressureTest {
    private final TestDevice test = new TestDevice(TestDevice.Sort.GPU);
    private final Scope tenant = test.scopes.named("tenant");
    private final Device device = test.device.in(tenant);
    private final Queue<Buffer> cached = new ArrayDeque<>();

    /** Keeps the collector from reclaiming what a test leaves to its scope. */
    private final List<Buffer> held = new ArrayList<>();

    private final List<Shortage> asked = new ArrayList<>();
    private final Reclaimer evictOne = shortage -> {
        asked.add(shortage);
        Buffer oldest = cached.poll();
        if (oldest != null) {
            oldest.close();
        }
        return oldest != null;
    };

    @BeforeEach
    void limit() {
        tenant.setQuota(1000);
    }

    @AfterEach
    void close() {
        tenant.close();
        test.close();
        assertThat(tenant.usedBytes()).isZero();
    }

    @Test
    void aReservationKeepsItsBytesFromOthersAndIsChargedOnce() {
        try (Scope job = tenant.reserve(700, Duration.ZERO)) {
            assertThatThrownBy(() -> device.allocate(301)).isInstanceOf(QuotaExceededException.class);
            held.add(device.in(job).allocate(700));
            assertThat(tenant.usedBytes()).isEqualTo(700);
            assertThatThrownBy(() -> device.in(job).allocate(1)).hasMessageContaining("reservation of 700");
            assertThatThrownBy(() -> job.setQuota(900)).isInstanceOf(IllegalStateException.class);
            assertThat(test.scopes.list()).doesNotContain(job);
        }
        assertThat(tenant.usedBytes()).isZero();
        assertThat(tenant.peakBytes()).isEqualTo(700);
    }

    @Test
    void whatQueuedWorkHoldsOfAClosedReservationStaysCharged() {
        try (DeviceStream stream = device.newStream()) {
            Runnable resume = test.stall(stream);
            try (Scope job = tenant.reserve(700, Duration.ZERO)) {
                stream.fill(device.in(job).allocate(200), (byte) 1);
            }
            assertThat(tenant.usedBytes()).isEqualTo(200);
            resume.run();
            stream.synchronize();
        }
        assertThat(tenant.usedBytes()).isZero();
    }

    @Test
    void waitersAreServedInTurnAndNoSmallerOneJumpsTheQueue() {
        Scope early = tenant.reserve(600, Duration.ZERO);
        CompletableFuture<Scope> large = waiter(900).result;
        CompletableFuture<Scope> small = waiter(200).result;
        assertThatThrownBy(() -> tenant.reserve(1, Duration.ZERO)).hasMessageContaining("others wait");

        early.close();
        Scope first = large.join();
        assertThat(small).isNotDone();
        first.close();
        small.join().close();
    }

    @Test
    void aWaitEndsWithItsTimeAnInterruptALargerQuotaOrTheScope() {
        held.add(device.allocate(600));
        assertThatThrownBy(() -> tenant.reserve(1001, Duration.ofDays(1))).hasMessageContaining("no wait can help");
        assertThatThrownBy(() -> tenant.reserve(500, Duration.ofMillis(5))).isInstanceOf(QuotaExceededException.class);
        assertThatThrownBy(() -> tenant.reserve(-1, Duration.ZERO)).isInstanceOf(IllegalArgumentException.class);

        Waiter interrupted = waiter(500);
        Waiter behind = waiter(500);
        Waiter last = waiter(500);
        interrupted.thread.interrupt();
        assertThatThrownBy(interrupted.result::join).hasCauseInstanceOf(WaitInterruptedException.class);
        tenant.setQuota(1100);
        Scope granted = behind.result.join();
        tenant.close();
        assertThatThrownBy(last.result::join).hasCauseInstanceOf(IllegalStateException.class);
        assertThat(granted.isOpen()).isFalse();
    }

    @Test
    void thousandsOfVirtualThreadsShareAQuotaAndNoneFails() throws Exception {
        List<Future<?>> jobs = new ArrayList<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 2000; i++) {
                int bytes = 100 + i % 500;
                jobs.add(threads.submit(() -> {
                    try (Scope job = tenant.reserve(bytes, PATIENCE)) {
                        device.in(job).allocate(bytes).fill((byte) 1);
                    }
                }));
            }
        }
        for (Future<?> job : jobs) {
            job.get();
        }
        assertThat(tenant.peakBytes()).isLessThanOrEqualTo(1000);
        assertThat(tenant.usedBytes()).isZero();
    }

    @Test
    void allocationsRetainsAndReservationsReclaimNoMoreThanTheyNeed() {
        for (int i = 0; i < 10; i++) {
            cached.add(device.allocate(100));
        }
        Lease registration = tenant.whenShort(evictOne);

        held.add(device.allocate(150));
        assertThat(asked)
                .extracting(Shortage::bytes, Shortage::device)
                .containsExactly(tuple(150L, Optional.empty()), tuple(50L, Optional.empty()));
        try (Buffer other = test.device.allocate(250)) {
            held.add(other.retain(tenant));
        }
        tenant.reserve(200, Duration.ZERO);
        assertThatThrownBy(() -> device.allocate(1001)).isInstanceOf(QuotaExceededException.class);
        assertThat(cached).hasSize(4);

        registration.close();
        assertThatThrownBy(() -> device.allocate(100)).isInstanceOf(QuotaExceededException.class);
    }

    @Test
    void aFullDeviceAsksOtherScopes() {
        tenant.setQuota(Long.MAX_VALUE);
        long large = 3 << 20;
        test.gpu().gpu.capacity = 4 << 20;
        cached.add(device.allocate(large));
        tenant.whenShort(evictOne);

        assertThatThrownBy(() -> test.device.allocate(2 * device.totalMemory()))
                .isInstanceOf(MemoryExhaustedException.class);
        test.device.allocate(large).close();

        assertThat(asked)
                .extracting(Shortage::bytes, Shortage::device)
                .containsExactly(tuple(large, Optional.of(device.id())));
    }

    @Test
    void aReclaimerThatThrowsLiesOrAllocatesCannotHangARequest() {
        held.add(device.allocate(1000));
        AtomicInteger calls = new AtomicInteger();
        tenant.whenShort(_ -> device.allocate(1).isOpen());
        tenant.whenShort(_ -> calls.incrementAndGet() > 0);

        assertThatThrownBy(() -> device.allocate(1)).isInstanceOf(QuotaExceededException.class);
        assertThat(calls).hasValueBetween(1, 10);
    }

    private record Waiter(Thread thread, CompletableFuture<Scope> result) {}

    private Waiter waiter(long bytes) {
        List<Thread> started = new ArrayList<>();
        CompletableFuture<Scope> result = CompletableFuture.supplyAsync(
                () -> tenant.reserve(bytes, PATIENCE), task -> started.add(Thread.startVirtualThread(task)));
        eventually(() -> started.getFirst().getState() == Thread.State.TIMED_WAITING);
        return new Waiter(started.getFirst(), result);
    }
}
