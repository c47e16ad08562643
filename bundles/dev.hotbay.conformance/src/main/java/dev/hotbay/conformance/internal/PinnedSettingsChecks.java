package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.Expect.expectSoon;
import static dev.hotbay.conformance.internal.Expect.expectThrows;
import static dev.hotbay.conformance.internal.Trial.KIB;
import static dev.hotbay.conformance.internal.Trial.MIB;
import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.core.Completion;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.pinned.PinnedPool;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/** The pinned pool follows its settings as they change. */
final class PinnedSettingsChecks {
    private static final String PID = "hotbay.pinned";
    private static final String EXPANDABLE = "pin_memory_expandable_segments";

    private PinnedSettingsChecks() {}

    static List<Check> all() {
        return List.of(
                Check.alone("pinned.variable-sizes-stay-under-the-cap", PinnedSettingsChecks::variableSizes),
                Check.alone("pinned.cap-waits-for-blocks-in-flight", PinnedSettingsChecks::waitsAtTheCap),
                Check.alone("pinned.cap-fails-clearly", PinnedSettingsChecks::failsAtTheCap),
                Check.alone("pinned.unknown-key-keeps-the-old-settings", PinnedSettingsChecks::unknownKey),
                Check.alone("pinned.expandable-segments-hold-data", PinnedSettingsChecks::expandableHoldsData),
                Check.alone("pinned.capture-rejects-expandable-segments", PinnedSettingsChecks::expandableCapture));
    }

    private static void variableSizes(Trial trial) throws IOException, InterruptedException {
        PinnedPool pool = trial.pool();
        trial.emptyCaches();
        trial.configure(PID, Map.of("max_bytes", "64MiB", "max_wait", "10s"));
        pool.resetPeakStats();
        var random = new Random(3);
        for (int i = 0; i < 1000; i++) {
            pool.acquire(random.nextLong(1, 8 * MIB + 1)).close();
        }
        long peak = pool.stats().get("allocated_bytes.peak");
        expect(peak <= 64 * MIB, "The pool reserved " + peak + " bytes under a cap of 64 MiB.");
        pool.emptyCache();
        expectSoon("Bytes reserved after emptying", 0, () -> pool.stats().get("allocated_bytes.current"));
    }

    private static void waitsAtTheCap(Trial trial) throws IOException {
        PinnedPool pool = trial.pool();
        trial.configure(PID, Map.of("max_bytes", "4MiB", "max_wait", "10s"));
        DeviceStream stream = trial.stream();
        Buffer target = trial.filled(4 * MIB, 0);
        Runnable resume = trial.stall(stream);
        try (Buffer all = pool.acquire(4 * MIB)) {
            all.fill((byte) 0x11);
            stream.copy(all, target);
        }
        var taken = new CompletableFuture<Buffer>();
        taken.completeAsync(
                () -> trial.own(pool.acquire(4 * MIB)), task -> PlatformThreads.start("hotbay-verify-step", task));
        expectThrows(
                "A request at the cap",
                WaitTimeoutException.class,
                () -> Completion.of(taken).await(Duration.ofMillis(20)));
        resume.run();
        taken.join().fill((byte) 0x22);
        stream.synchronize();
        expectFilled("The upload that was waited for", 0x11, target);
    }

    private static void failsAtTheCap(Trial trial) throws IOException {
        PinnedPool pool = trial.pool();
        trial.configure(PID, Map.of("max_bytes", "4MiB", "max_wait", "10ms"));
        trial.own(pool.acquire(3 * MIB));
        var refusal = expectThrows(
                "A request past the cap", MemoryExhaustedException.class, () -> trial.own(pool.acquire(2 * MIB)));
        expectNamed("max_bytes", refusal);
    }

    private static void unknownKey(Trial trial) throws IOException {
        PinnedPool pool = trial.pool();
        SettingsChange change = trial.configure(PID, Map.of("max_bytes", "4MiB", "max_wait", "10ms"));
        change.set(Map.of("max_bytes", "64MiB", "misspelt_on_purpose_by_verify", "true"));
        expectThrows(
                "A request past the old cap", MemoryExhaustedException.class, () -> trial.own(pool.acquire(8 * MIB)));
        change.set(Map.of("max_bytes", "64MiB"));
        trial.own(pool.acquire(8 * MIB));
    }

    /** This holds too where the driver has no such segments, since the pool must then go on without them. */
    private static void expandableHoldsData(Trial trial) throws IOException, InterruptedException {
        PinnedPool pool = trial.pool();
        trial.emptyCaches();
        CacheStats before = pool.stats();
        trial.configure(PID, Map.of(EXPANDABLE, "true"));
        DeviceStream stream = trial.stream();
        List<Buffer> blocks = new ArrayList<>();
        for (int i = 1; i <= 4; i++) {
            blocks.add(trial.own(pool.acquire(i * (MIB + 1L))));
            blocks.getLast().fill((byte) i);
        }
        for (int i = 1; i <= 4; i++) {
            try (Buffer block = blocks.get(i - 1);
                    Buffer target = trial.device().allocate(block.byteSize())) {
                stream.copy(block, target).await(PATIENCE);
                expectFilled("An upload from the grown pool", i, target);
            }
        }
        PinnedCaptureChecks.expectAllBlocksBack(pool, before);
    }

    private static void expandableCapture(Trial trial) throws IOException {
        PinnedPool pool = trial.pool();
        DeviceStream stream = trial.stream();
        SettingsChange change = trial.configure(PID, Map.of(EXPANDABLE, "true"));
        pool.acquire(KIB).close();
        try {
            stream.beginCapture().close();
        } catch (RuntimeException refusal) {
            expectNamed(EXPANDABLE, refusal);
            change.set(Map.of(EXPANDABLE, "false"));
            stream.beginCapture().close();
            return;
        }
        expect(!trial.device().isHost(), "A capture began although " + EXPANDABLE + " is on.");
        throw new Trial.Skipped("The driver has no expandable segments, so the setting was downgraded.");
    }

    private static void expectNamed(String setting, RuntimeException refusal) {
        expect(
                String.valueOf(refusal.getMessage()).contains(setting),
                "The error does not name " + setting + ": " + refusal);
    }
}
