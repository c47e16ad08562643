package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.Expect.expectSoon;
import static dev.hotbay.conformance.internal.Expect.expectThrows;
import static dev.hotbay.conformance.internal.Trial.KIB;
import static dev.hotbay.conformance.internal.Trial.MIB;
import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.core.Completion;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Supplier;

/** Buffers are made in three ways, and leave nothing behind. */
final class BufferChecks {
    private BufferChecks() {}

    static List<Check> all() {
        return List.of(
                Check.of("buffer.starts-from-data-or-zeros", BufferChecks::startsFromDataOrZeros),
                Check.alone("buffer.holds-one-context-reference", BufferChecks::holdsOneContextReference),
                Check.alone("buffer.memory-returns-to-baseline", BufferChecks::memoryReturnsToBaseline),
                Check.alone("buffer.zero-length-needs-no-allocation", BufferChecks::zeroLength),
                Check.of("buffer.failed-enqueue-leaks-nothing", BufferChecks::failedEnqueue),
                Check.of("buffer.closes-with-work-queued", BufferChecks::closesWithWorkQueued),
                Check.of("buffer.view-holds-its-bytes", BufferChecks::viewHoldsItsBytes),
                Check.of("scope.quota-stops-only-its-tenant", BufferChecks::quota),
                Check.of("scope.retained-memory-outlives-its-maker", BufferChecks::retained));
    }

    private static void startsFromDataOrZeros(Trial trial) {
        Device device = trial.device();
        int[] data = {1, 2, 3, 4};
        expectEqual(
                "Uploaded data",
                data,
                trial.own(device.upload(MemorySegment.ofArray(data))).toIntArray());
        trial.filled(4 * KIB + 3, 0xFF).close();
        Buffer zeroed = trial.own(device.allocateZeroed(4 * KIB + 3));
        expectFilled("A zeroed buffer", 0, zeroed);
        expectEqual("Its address modulo 256", 0, zeroed.address() % 256);
    }

    private static void holdsOneContextReference(Trial trial) throws InterruptedException {
        Device device = trial.device();
        trial.emptyCaches();
        long baseline = device.contextReferences();
        List<Supplier<Buffer>> makers = List.of(
                () -> device.upload(MemorySegment.ofArray(new int[] {1, 2, 3, 4})),
                () -> device.allocateZeroed(64),
                () -> device.allocate(64));
        for (Supplier<Buffer> maker : makers) {
            Buffer buffer = trial.own(maker.get());
            expectSoon("Context references with one buffer", baseline + 1, device::contextReferences);
            buffer.close();
            expectSoon("Context references after closing it", baseline, device::contextReferences);
        }
    }

    private static void memoryReturnsToBaseline(Trial trial) throws InterruptedException {
        Device device = trial.device();
        cycle(trial, 4);
        long outstanding = device.outstandingBytes();
        long free = device.freeMemory();
        cycle(trial, 64);
        expectSoon("Bytes held from the driver", outstanding, device::outstandingBytes);
        // The host's free memory moves with every other process, and with this JVM's heap.
        long drift = device.isHost() ? 0 : Math.abs(free - device.freeMemory());
        expect(drift < 8 * MIB, "Free device memory drifted by " + drift + " bytes over 64 buffers.");
    }

    private static void cycle(Trial trial, int buffers) {
        for (int i = 0; i < buffers; i++) {
            trial.device().allocateZeroed(MIB).close();
        }
        trial.emptyCaches();
    }

    private static void zeroLength(Trial trial) throws InterruptedException {
        Device device = trial.device();
        DeviceStream stream = trial.stream();
        trial.emptyCaches();
        long references = device.contextReferences();
        long allocations = device.cache().stats().get("num_device_alloc");
        try (Buffer zeroed = device.allocateZeroed(0);
                Buffer uploaded = device.upload(MemorySegment.ofArray(new int[0]))) {
            expectEqual("Length", 0, zeroed.byteSize() + uploaded.byteSize());
            stream.fill(zeroed, (byte) 1);
            stream.copy(zeroed, uploaded).await(PATIENCE);
            expectEqual("Contents", new byte[0], uploaded.toByteArray());
        }
        expectEqual(
                "Calls to the allocator", allocations, device.cache().stats().get("num_device_alloc"));
        expectSoon("Context references", references, device::contextReferences);
    }

    private static void failedEnqueue(Trial trial) throws InterruptedException {
        Device device = trial.device();
        MemorySegment unreadable;
        try (Arena arena = Arena.ofConfined()) {
            unreadable = arena.allocate(MIB);
        }
        expectThrows(
                "An upload from freed memory", IllegalStateException.class, () -> trial.own(device.upload(unreadable)));
        DeviceStream stream = trial.stream();
        try (Buffer buffer = stream.allocate(MIB)) {
            expectThrows("Foreign work that fails", RuntimeException.class, () -> {
                stream.enqueueForeign(List.of(buffer), _ -> {
                    throw new IllegalStateException("Failing on purpose");
                });
                stream.synchronize();
            });
        }
        expectSoon("Bytes held", 0, device.scope()::usedBytes);
    }

    private static void closesWithWorkQueued(Trial trial) {
        DeviceStream stream = trial.stream();
        Buffer source = trial.filled(MIB, 0x11);
        Buffer target = trial.filled(MIB, 0);
        Runnable resume = trial.stall(stream);
        Completion copied = stream.copy(source, target);
        source.close();
        expect(!copied.isDone(), "A copy ran on a stalled stream.");
        trial.filled(MIB, 0x22);
        resume.run();
        copied.await(PATIENCE);
        expectFilled("The copy of a closed buffer", 0x11, target);
    }

    private static void viewHoldsItsBytes(Trial trial) {
        Buffer whole = trial.filled(4 * KIB, 0x11);
        Buffer slice = trial.own(whole.slice(KIB, KIB));
        whole.close();
        whole.close();
        trial.filled(4 * KIB, 0x22);
        expectFilled("A slice of a buffer that was closed twice", 0x11, slice);
    }

    private static void quota(Trial trial) {
        Device limited = trial.device().in(trial.tenant("limited"));
        limited.scope().setQuota(MIB);
        Buffer first = trial.own(limited.allocate(MIB));
        expectThrows(
                "An allocation past the quota", QuotaExceededException.class, () -> trial.own(limited.allocate(1)));
        expectThrows("A pinned one", QuotaExceededException.class, () -> trial.own(limited.allocatePinned(1)));
        expectFilled("Another scope's buffer", 1, trial.filled(2 * MIB, 1));
        first.close();
        trial.own(limited.allocate(MIB));
        expectEqual("The tenant's peak", MIB, limited.scope().peakBytes());
    }

    private static void retained(Trial trial) {
        Scope maker = trial.tenant("maker");
        Buffer made = trial.own(trial.device().in(maker).allocate(KIB));
        made.fill((byte) 0x11);
        Buffer kept = trial.own(made.retain(trial.device().scope()));
        made.close();
        maker.close();
        expectEqual(
                "Bytes charged to the new owner", KIB, trial.device().scope().usedBytes());
        trial.filled(KIB, 0x22);
        expectFilled("Retained memory", 0x11, kept);
    }
}
