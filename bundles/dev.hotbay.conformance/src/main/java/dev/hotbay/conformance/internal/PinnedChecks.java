package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.Expect.expectSoon;
import static dev.hotbay.conformance.internal.Trial.KIB;
import static dev.hotbay.conformance.internal.Trial.MIB;
import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.pinned.PinnedPool;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The pinned pool wastes little, counts exactly, and never hands out a block that is in use. */
final class PinnedChecks {
    private static final List<String> COUNTERS =
            List.of("allocations", "allocated_bytes", "active_requests", "active_bytes");

    private PinnedChecks() {}

    static List<Check> all() {
        return List.of(
                Check.of("pinned.block-is-not-reused-during-its-upload", PinnedChecks::notReusedDuringUpload),
                Check.alone("pinned.block-waits-for-every-stream", PinnedChecks::waitsForEveryStream),
                Check.alone("pinned.rounding-wastes-little", PinnedChecks::rounding),
                Check.alone("pinned.block-is-never-too-small", PinnedChecks::neverTooSmall),
                Check.alone("pinned.statistics-are-exact", PinnedChecks::statistics),
                Check.alone("pinned.totals-reset-apart-from-peaks", PinnedChecks::accumulatedReset),
                Check.of("pinned.registers-host-memory", PinnedChecks::registers));
    }

    private static void notReusedDuringUpload(Trial trial) {
        PinnedPool pool = trial.pool();
        DeviceStream stream = trial.stream();
        Buffer target = trial.filled(64 * KIB, 0);
        Runnable resume = trial.stall(stream);
        try (Buffer staging = pool.acquire(64 * KIB, stream)) {
            staging.fill((byte) 0x11);
            stream.copy(staging, target);
        }
        trial.own(pool.acquire(64 * KIB, stream)).fill((byte) 0x22);
        resume.run();
        stream.synchronize();
        expectFilled("The uploaded data", 0x11, target);
    }

    private static void waitsForEveryStream(Trial trial) throws InterruptedException {
        PinnedPool pool = trial.pool();
        DeviceStream quick = trial.stream();
        DeviceStream slow = trial.stream();
        Buffer target = trial.filled(64 * KIB, 0);
        trial.emptyCaches();
        long active = pool.stats().get("active_requests.current");
        Runnable resume = trial.stall(slow);
        long address;
        try (Buffer staging = pool.acquire(64 * KIB)) {
            address = staging.address();
            staging.fill((byte) 0x11);
            slow.copy(staging, target);
            quick.copy(staging, trial.own(quick.allocate(64 * KIB))).await(PATIENCE);
        }
        Buffer next = trial.own(pool.acquire(64 * KIB));
        expect(next.address() != address, "A block was reused while one of its two streams still needed it.");
        resume.run();
        slow.synchronize();
        expectFilled("The slower stream's upload", 0x11, target);
        expectSoon("Blocks in use", active + 1, () -> pool.stats().get("active_requests.current"));
        expect(trial.own(pool.acquire(64 * KIB)).address() == address, "The block was not reused after both streams.");
    }

    private static void rounding(Trial trial) {
        PinnedPool pool = trial.pool();
        for (long size : List.of(4 * KIB, 4 * KIB + 1, 33 * KIB, MIB + 1, 5 * MIB + 1, 32 * MIB + 1, 65 * MIB)) {
            trial.emptyCaches();
            CacheStats before = pool.stats();
            try (Buffer _ = pool.acquire(size)) {
                expectEqual("Requested bytes", size, growth(pool, before, "requested_bytes.current"));
                long waste = growth(pool, before, "active_bytes.current") - size;
                expect(
                        waste >= 0 && waste <= Math.min(size / 8, 2 * MIB),
                        "A request for " + size + " bytes wasted " + waste + ".");
                long reserved = growth(pool, before, "allocated_bytes.current");
                expect(reserved <= size + 2 * MIB, "A request for " + size + " bytes reserved " + reserved + ".");
            }
        }
        trial.emptyCaches();
    }

    private static void neverTooSmall(Trial trial) {
        PinnedPool pool = trial.pool();
        trial.emptyCaches();
        CacheStats before = pool.stats();
        pool.acquire(5 * MIB).close();
        try (Buffer larger = pool.acquire(7 * MIB)) {
            long capacity = growth(pool, before, "active_bytes.current");
            expect(capacity >= 7 * MIB, "A request for 7 MiB got a block of " + capacity + " bytes.");
            larger.fill((byte) 7);
            expectFilled("The whole block", 7, larger);
        }
        expectEqual("Bytes in use after release", 0, growth(pool, before, "active_bytes.current"));
        expectEqual(
                "Bytes given back",
                growth(pool, before, "active_bytes.allocated"),
                growth(pool, before, "active_bytes.freed"));
    }

    private static void statistics(Trial trial) throws InterruptedException {
        PinnedPool pool = trial.pool();
        trial.emptyCaches();
        pool.resetPeakStats();
        CacheStats before = pool.stats();
        try (Buffer _ = pool.acquire(2 * MIB);
                Buffer _ = pool.acquire(2 * MIB)) {
            expectEqual("Blocks in use", 2, growth(pool, before, "active_requests.current"));
        }
        pool.acquire(2 * MIB).close();
        pool.emptyCache();
        expectSoon("num_host_free", 2, () -> growth(pool, before, "num_host_free"));
        expectEqual("num_host_alloc", 2, growth(pool, before, "num_host_alloc"));
        for (String counter : COUNTERS) {
            long unit = counter.endsWith("bytes") ? 2 * MIB : 1;
            long total = unit * (counter.startsWith("active") ? 3 : 2);
            Map.of(".current", 0L, ".peak", 2 * unit, ".allocated", total, ".freed", total)
                    .forEach((part, expected) ->
                            expectEqual(counter + part, expected.longValue(), growth(pool, before, counter + part)));
        }
        CacheStats after = pool.stats();
        for (String timer : List.of("host_alloc_time", "host_free_time")) {
            expectEqual(timer + ".count", 2, growth(pool, before, timer + ".count"));
            // Each figure is rounded to a microsecond by itself.
            long mean = after.get(timer + ".total") / after.get(timer + ".count");
            expect(Math.abs(after.get(timer + ".avg") - mean) <= 1, timer + ".avg is not the total over the count.");
            expect(after.get(timer + ".min") <= after.get(timer + ".max"), timer + ".min is above its maximum.");
            expect(after.get(timer + ".max") <= after.get(timer + ".total"), timer + ".max is above its total.");
        }
    }

    private static void accumulatedReset(Trial trial) {
        PinnedPool pool = trial.pool();
        trial.emptyCaches();
        pool.acquire(2 * MIB).close();
        trial.own(pool.acquire(MIB));
        CacheStats before = pool.stats();
        pool.resetAccumulatedStats();
        CacheStats after = pool.stats();
        for (String counter : COUNTERS) {
            for (String kept : List.of(counter + ".current", counter + ".peak")) {
                expectEqual(kept, before.get(kept), after.get(kept));
            }
            expectEqual(counter + " totals", 0, after.get(counter + ".allocated") + after.get(counter + ".freed"));
        }
        expectEqual("Calls to the driver", 0, after.get("num_host_alloc") + after.get("host_alloc_time.count"));
    }

    private static void registers(Trial trial) throws InterruptedException {
        PinnedPool pool = trial.pool();
        MemorySegment pages = Arena.ofAuto().allocate(64 * KIB, 64 * KIB).fill((byte) 7);
        var held = new AtomicReference<@Nullable MemorySegment>(pages);
        Buffer plain = trial.own(
                trial.device().wrapUnchecked(pages.address(), pages.byteSize(), MemoryKind.HOST, () -> held.set(null)));
        expect(!plain.isPinned(), "Ordinary memory calls itself pinned.");
        try (Buffer pinned = pool.register(plain)) {
            plain.close();
            expect(pinned.isPinned(), "Registered memory does not call itself pinned.");
            expectEqual("Its address", pages.address(), pinned.address());
            Buffer target = trial.filled(64 * KIB, 0);
            trial.stream().copy(pinned, target).await(PATIENCE);
            expectFilled("Its upload", 7, target);
        } catch (UnavailableException e) {
            throw new Trial.Skipped(String.valueOf(e.getMessage()));
        }
        expectSoon("Host memory still held", 0, () -> held.get() == null ? 0 : pages.byteSize());
    }

    static long growth(PinnedPool pool, CacheStats before, String figure) {
        return pool.stats().get(figure) - before.get(figure);
    }
}
