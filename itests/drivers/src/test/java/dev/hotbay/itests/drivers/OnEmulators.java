package dev.hotbay.itests.drivers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Live;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;

/**
 * Gives each test fresh emulators and a thread without a context, and fails it if it leaks or misuses anything by their
 * count.
 */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class OnEmulators {
    static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Map<Emulator, Map<Live, Long>> baselines = new EnumMap<>(Emulator.class);

    @BeforeEach
    void freshEmulators() {
        for (Emulator emulator : Emulator.values()) {
            assumeTrue(
                    emulator.isAvailable() || Boolean.parseBoolean(System.getenv("CI")),
                    "The emulators are not built: run cnf/setup/headers.sh.");
            startAfresh(emulator);
        }
    }

    @AfterEach
    void nothingLeakedOrMisused() {
        baselines.keySet().forEach(emulator -> {
            emulator.releaseAll();
            assertNothingLeaked(emulator, "after the test");
            assertThat(emulator.misuse()).isEmpty();
        });
    }

    void startAfresh(Emulator emulator) {
        emulator.reset();
        baselines.put(emulator, emulator.live());
    }

    /** Ends a test in which a vendor's rule was broken on purpose. */
    static void expectMisuse(Vendor vendor, String last) {
        assertThat(vendor.emulator.misuse().orElse("none")).contains(last);
        vendor.emulator.reset();
    }

    void assertNothingLeaked(Emulator emulator, String when) {
        waitUntil(() -> isClean(emulator));
        assertThat(emulator.live()).as("alive on %s %s", emulator, when).isEqualTo(baselines.get(emulator));
    }

    boolean isClean(Emulator emulator) {
        return emulator.live().equals(baselines.get(emulator));
    }

    /**
     * Repeats a run that injects a failure at its nth vendor call, until it ends before that call, and returns the last
     * n. Each run has a new thread, as a failure to restore the context leaves its mark on the old one.
     */
    long atEveryCall(Emulator emulator, LongConsumer run) {
        long n = 0;
        for (boolean reached = true; reached; startAfresh(emulator)) {
            long nth = ++n;
            onNewThread(() -> run.accept(nth));
            reached = emulator.failedCall().isPresent();
        }
        return n;
    }

    /** Returns whether it came true. */
    static boolean waitUntil(BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                return false;
            }
            LockSupport.parkNanos(100_000);
        }
        return true;
    }

    static void onNewThread(Runnable task) {
        CompletableFuture.runAsync(task, Thread.ofPlatform()::start).join();
    }

    static byte[] filled(int length, int value) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, (byte) value);
        return bytes;
    }
}
