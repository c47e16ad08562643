package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.Trial.KIB;
import static dev.hotbay.conformance.internal.Trial.MIB;
import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.Capture;
import dev.hotbay.device.CopyRange;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.GraphPool;
import dev.hotbay.pinned.PinnedPool;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;

/** Blocks are carved from a driver's segments, so its copies must work inside them, and no bytes may cross over. */
final class SegmentChecks {
    private static final int SMALL = 256;

    private SegmentChecks() {}

    static List<Check> all() {
        return List.of(
                Check.alone("pinned.small-buffers-share-a-segment", SegmentChecks::smallPinned),
                Check.of("cache.carved-blocks-keep-the-drivers-padding", SegmentChecks::padding),
                Check.of("graph.reuses-its-closed-temporaries", SegmentChecks::temporaries),
                Check.alone("scope.isolated-device-memory-shares-no-bytes", trial -> isolated(trial, Device::allocate)),
                Check.alone(
                        "scope.isolated-pinned-memory-shares-no-bytes",
                        trial -> isolated(trial, Device::allocatePinned)));
    }

    private static void smallPinned(Trial trial) {
        int count = 1000;
        PinnedPool pool = trial.pool();
        DeviceStream stream = trial.stream();
        Buffer target = trial.filled((long) count * SMALL, 0);
        byte[] expected = new byte[count * SMALL];
        trial.emptyCaches();
        CacheStats before = pool.stats();
        for (int i = 0; i < count; i++) {
            Buffer small = trial.own(pool.acquire(SMALL));
            small.fill((byte) i);
            stream.copy(small, target, List.of(new CopyRange(0, (long) i * SMALL, SMALL)));
            Arrays.fill(expected, i * SMALL, (i + 1) * SMALL, (byte) i);
        }
        long segments = PinnedChecks.growth(pool, before, "num_host_alloc");
        expect(segments <= 2, count + " pinned buffers of " + SMALL + " bytes took " + segments + " segments.");
        stream.synchronize();
        expectEqual("Uploads from inside a segment", expected, target.toByteArray());
    }

    private static void padding(Trial trial) {
        long padding = trial.raw().traits().blockPadding();
        List<Buffer> blocks = new ArrayList<>();
        for (int i = 0; i < 64; i++) {
            blocks.add(trial.filled(SMALL << (i % 8), i));
        }
        for (int i = 0; i < blocks.size(); i++) {
            expectFilled("A block whose neighbours were filled", i, blocks.get(i));
        }
        blocks.sort(Comparator.comparingLong(Buffer::address));
        for (int i = 1; i < blocks.size(); i++) {
            Buffer lower = blocks.get(i - 1);
            long gap = blocks.get(i).address() - lower.address() - lower.byteSize();
            expect(gap >= padding, "Two blocks are " + gap + " bytes apart, and the driver needs " + padding + ".");
        }
    }

    private static void temporaries(Trial trial) {
        int steps = 32;
        DeviceStream stream = trial.stream();
        Buffer results = trial.filled((long) steps * KIB, 0);
        byte[] expected = new byte[steps * KIB];
        GraphPool pool = trial.device().newGraphPool();
        Capture capture = trial.own(stream.beginCapture(pool));
        for (int step = 0; step < steps; step++) {
            try (Buffer temporary = stream.allocate(MIB)) {
                stream.fill(temporary, (byte) (step + 1));
                stream.copy(temporary, results, List.of(new CopyRange(MIB - KIB, (long) step * KIB, KIB)));
            }
            Arrays.fill(expected, step * KIB, (step + 1) * KIB, (byte) (step + 1));
        }
        Graph graph = trial.own(capture.end());
        expect(
                pool.heldBytes() < 2 * MIB,
                steps + " temporaries of 1 MiB in turn keep " + pool.heldBytes() + " bytes.");
        for (int replay = 1; replay <= 2; replay++) {
            results.fill((byte) 0);
            graph.replay(stream).await(PATIENCE);
            expectEqual("What went through one temporary in replay " + replay, expected, results.toByteArray());
        }
    }

    /** The secret is written behind a backlog, so a block that was cleared when it was closed would still get it. */
    private static void isolated(Trial trial, BiFunction<Device, Long, Buffer> allocate) {
        long size = 64 * KIB;
        Device ordinary = trial.device();
        Device isolated = ordinary.in(trial.isolatedTenant("isolated"));
        DeviceStream stream = trial.stream();
        var backlog = new Backlog(trial, ordinary);
        Buffer secret = trial.filled(size, 0x5E);
        trial.emptyCaches();
        try (Buffer used = allocate.apply(ordinary, size)) {
            used.fill((byte) 0x11);
        }
        var everReused = new AtomicBoolean();
        Backlog.lengthen(copies -> {
            Witness work;
            long address;
            try (Buffer own = allocate.apply(isolated, size)) {
                expectFilled("A block that an isolated scope was given", 0, own);
                address = own.address();
                work = backlog.queue(stream, copies);
                stream.copy(secret, own);
            }
            boolean pending = work.isPending();
            stream.synchronize();
            boolean reused = false;
            List<Buffer> others = new ArrayList<>();
            for (int i = 0; i < 64 && !reused; i++) {
                others.add(trial.own(allocate.apply(ordinary, size)));
                reused = Math.abs(others.getLast().address() - address) < size;
            }
            if (reused) {
                byte[] found = others.getLast().toByteArray();
                int from = (int) Math.max(0, address - others.getLast().address());
                int to = (int) Math.min(size, address - others.getLast().address() + size);
                expectFilled("A block that an isolated scope had closed", 0, Arrays.copyOfRange(found, from, to));
            }
            others.forEach(other -> other.fill((byte) 0x11));
            others.forEach(Buffer::close);
            everReused.compareAndSet(false, reused);
            return pending;
        });
        if (!everReused.get()) {
            throw new Trial.Skipped("No other scope was given the isolated scope's block.");
        }
    }
}
