package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.Expect.expectSoon;
import static dev.hotbay.conformance.internal.Expect.expectThrows;
import static dev.hotbay.conformance.internal.Trial.MIB;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.MemoryCache;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;

/** Device memory is cached, and reused in stream order. */
final class CacheChecks {
    /** More than the address space, so that asking for it takes no memory from anyone. */
    private static final long IMPOSSIBLE = 1L << 48;

    private CacheChecks() {}

    static List<Check> all() {
        return List.of(
                Check.alone("cache.reuses-a-closed-block", CacheChecks::reusesAClosedBlock),
                Check.alone("cache.reuses-in-stream-order", CacheChecks::reusesInStreamOrder),
                Check.alone("cache.stays-within-its-cap", CacheChecks::staysWithinItsCap),
                Check.alone("cache.is-emptied-before-memory-runs-out", CacheChecks::isEmptiedBeforeFailing),
                Check.alone(
                        "cache.peak-reset-keeps-live-totals",
                        trial -> peakReset(trial, trial.device().cache(), trial.device()::allocate)),
                Check.alone(
                        "pinned.peak-reset-keeps-live-totals",
                        trial -> peakReset(trial, trial.pool(), trial.pool()::acquire)));
    }

    private static void reusesAClosedBlock(Trial trial) {
        Device device = trial.device();
        trial.emptyCaches();
        long before = device.cache().stats().get("num_device_alloc");
        for (int i = 0; i < 16; i++) {
            device.allocate(MIB).close();
        }
        expectEqual(
                "Driver allocations for 16 buffers in turn",
                1,
                device.cache().stats().get("num_device_alloc") - before);
    }

    private static void reusesInStreamOrder(Trial trial) {
        DeviceStream stream = trial.stream();
        DeviceStream other = trial.stream();
        Buffer saved = trial.filled(MIB, 0);
        trial.emptyCaches();
        Runnable resume = trial.stall(stream);
        Buffer first = trial.own(stream.allocate(MIB));
        long address = first.address();
        stream.fill(first, (byte) 0x11);
        stream.copy(first, saved);
        first.close();
        expect(trial.own(other.allocate(MIB)).address() != address, "Another stream got a block that is still in use.");
        Buffer second = trial.own(stream.allocate(MIB));
        expect(second.address() == address, "The same stream did not get its own block again.");
        stream.fill(second, (byte) 0x22);
        resume.run();
        stream.synchronize();
        expectFilled("The first user's data", 0x11, saved);
        expectFilled("The second user's data", 0x22, second);
    }

    private static void staysWithinItsCap(Trial trial) throws IOException, InterruptedException {
        trial.configure("hotbay.device", Map.of("max_cached_bytes", "4MiB"));
        trial.emptyCaches();
        List<Buffer> buffers = new ArrayList<>();
        for (int i = 0; i < 16; i++) {
            buffers.add(trial.own(trial.device().allocate(MIB)));
        }
        buffers.forEach(Buffer::close);
        expectSoon("Idle bytes beyond the cap", 0, () -> Math.max(0, idleBytes(trial) - 4 * MIB));
    }

    private static void isEmptiedBeforeFailing(Trial trial) throws InterruptedException {
        trial.filled(MIB, 0).close();
        expect(idleBytes(trial) >= MIB, "A closed block was not cached.");
        expectThrows(
                "An impossible size",
                MemoryExhaustedException.class,
                () -> trial.own(trial.device().allocate(IMPOSSIBLE)));
        expectSoon("Idle bytes after running out", 0, () -> idleBytes(trial));
        expectFilled("A buffer made afterwards", 1, trial.filled(MIB, 1));
    }

    private static long idleBytes(Trial trial) {
        CacheStats stats = trial.device().cache().stats();
        return stats.get("allocated_bytes.current") - stats.get("active_bytes.current");
    }

    private static void peakReset(Trial trial, MemoryCache cache, LongFunction<Buffer> take) {
        trial.emptyCaches();
        long baseline = cache.stats().get("active_bytes.current");
        take.apply(8 * MIB).close();
        trial.own(take.apply(4 * MIB));
        cache.resetPeakStats();
        expectEqual(
                "Current bytes after the reset",
                baseline + 4 * MIB,
                cache.stats().get("active_bytes.current"));
        expectEqual(
                "Peak bytes after the reset", baseline + 4 * MIB, cache.stats().get("active_bytes.peak"));
        trial.own(take.apply(MIB));
        expectEqual(
                "Current bytes with one more block",
                baseline + 5 * MIB,
                cache.stats().get("active_bytes.current"));
        expectEqual(
                "Peak bytes with one more block",
                baseline + 5 * MIB,
                cache.stats().get("active_bytes.peak"));
    }
}
