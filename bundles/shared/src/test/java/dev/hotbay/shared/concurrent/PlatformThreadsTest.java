package dev.hotbay.shared.concurrent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class PlatformThreadsTest {
    private final PlatformThreads pool = new PlatformThreads("test", 2);

    @Test
    void manyVirtualThreadsShareAFewPlatformThreads() {
        Set<Thread> used = ConcurrentHashMap.newKeySet();
        try (var callers = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int call = 0; call < 2000; call++) {
                callers.execute(() -> used.add(pool.call(Thread::currentThread)));
            }
        }
        assertThat(used).hasSizeBetween(1, 8).noneMatch(Thread::isVirtual);
    }

    @Test
    void tasksThatWaitForALaterOneDoNotDeadlock() throws Exception {
        var gate = new CompletableFuture<String>();
        for (int task = 0; task < 100; task++) {
            pool.execute(gate::join);
        }
        pool.execute(() -> gate.complete("opened"));
        assertThat(gate.get(10, TimeUnit.SECONDS)).isEqualTo("opened");
    }

    @Test
    void aCallSeesItsCallersInterruptAndItsCallerSeesItsFailure() throws Exception {
        try (var callers = Executors.newVirtualThreadPerTaskExecutor()) {
            var stillInterrupted = callers.submit(() -> {
                Thread.currentThread().interrupt();
                assertThatThrownBy(() -> pool.run(() -> {
                            Backoff.SLEEPING.until(() -> false, Duration.ofSeconds(30));
                            throw new ArithmeticException("interrupted: " + Thread.interrupted());
                        }))
                        .hasMessage("interrupted: true");
                return Thread.interrupted();
            });
            assertThat(stillInterrupted.get()).isTrue();
        }
    }
}
