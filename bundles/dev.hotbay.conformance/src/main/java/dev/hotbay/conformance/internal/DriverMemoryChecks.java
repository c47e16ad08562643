package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectThrows;
import static dev.hotbay.conformance.internal.RawDevice.bytes;
import static dev.hotbay.conformance.internal.StreamChecks.PLATFORM;
import static dev.hotbay.conformance.internal.StreamChecks.on;
import static dev.hotbay.conformance.internal.Trial.KIB;
import static dev.hotbay.conformance.internal.Trial.MIB;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.DriverTraits;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.NativeMemory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** What every {@link Driver} owes: contexts, memory that is its own and comes back, and exact copies and fills. */
final class DriverMemoryChecks {
    /** Around the widths at which vendors change their method, and past any one staging buffer's few megabytes. */
    private static final int[] LENGTHS = {1, 3, 255, 4 * KIB + 1, 5 * MIB + 13};
    /** Bytes on each side of a range that must stay as they were. It is odd, so the range is not aligned. */
    private static final int GUARD = 259;

    private static final long ALIGNMENT = 256;
    private static final long IMPOSSIBLE = 1L << 48;
    /** Above the largest block that the C library keeps for itself when it is freed. */
    private static final long LEAK_BYTES = 34L * MIB;

    private static final int LEAK_ROUNDS = 4;
    private static final int LEAK_TRIES = 3;

    private DriverMemoryChecks() {}

    static List<Check> all() {
        return List.of(
                Check.of("driver.describes-its-devices", DriverMemoryChecks::describes),
                Check.of("driver.runs-a-call-in-its-context", DriverMemoryChecks::withContext),
                Check.alone("driver.context-outlives-one-reference", DriverMemoryChecks::contextReferences),
                Check.alone("driver.allocations-are-aligned-and-apart", DriverMemoryChecks::allocations),
                Check.alone("driver.exhaustion-is-an-ordinary-error", DriverMemoryChecks::exhaustion),
                Check.alone("driver.copies-exactly-the-range", DriverMemoryChecks::copies),
                Check.alone("driver.fills-exactly-the-range", DriverMemoryChecks::fills),
                Check.alone("driver.frees-device-memory", DriverMemoryChecks::freesDeviceMemory),
                Check.alone("driver.frees-pinned-memory", DriverMemoryChecks::freesPinnedMemory),
                Check.alone("driver.any-thread-may-call", DriverMemoryChecks::anyThread));
    }

    static byte[] random(int length, long seed) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    private static void describes(Trial trial) {
        RawDevice raw = trial.raw();
        Driver driver = raw.driver();
        expect(!driver.handleFormat().isBlank(), "handleFormat is blank.");
        expectEqual("handleFormat, asked again", driver.handleFormat(), driver.handleFormat());
        expect(driver.limitations().stream().noneMatch(String::isBlank), "One of its limitations is blank.");
        List<String> uuids = driver.devices().stream()
                .map(DeviceInfo::properties)
                .map(properties -> properties.get("uuid"))
                .filter(Objects::nonNull)
                .toList();
        expect(uuids.stream().distinct().count() == uuids.size(), "Two devices have the same uuid: " + uuids + ".");
        long total = raw.info().totalMemory();
        long free = driver.freeMemory(raw.context());
        expect(total > 0, "Its total memory is " + total + ".");
        expect(free <= total, "freeMemory gives " + free + " bytes, of a total of " + total + ".");
        long padding = raw.traits().blockPadding();
        expect(padding >= 0, "blockPadding is " + padding + ".");
        expectEqual("Its traits, which Hotbay asks for only once", answers(raw.traits()), answers(raw.traits()));
    }

    private static List<Object> answers(DriverTraits traits) {
        return List.of(
                traits.blockPadding(),
                traits.capturesSpanDevices(),
                traits.eventsSpanDevices(),
                traits.pollsBreakCaptures(),
                traits.capturesForeignWork(),
                traits.isDefaultCandidate());
    }

    private static void withContext(Trial trial) {
        RawDevice raw = trial.raw();
        List<Thread> callers = new ArrayList<>();
        raw.driver().withContext(raw.context(), () -> callers.add(Thread.currentThread()));
        expectEqual("The threads on which withContext made its call", List.of(Thread.currentThread()), callers);
        expectThrows(
                "A call that throws in withContext",
                ArithmeticException.class,
                () -> raw.driver().withContext(raw.context(), () -> {
                    throw new ArithmeticException("Failing on purpose");
                }));
    }

    private static void contextReferences(Trial trial) {
        RawDevice raw = trial.raw();
        long stream = raw.stream();
        byte[] data = random(KIB, 1);
        long address = raw.holding(data, stream);
        raw.driver().openContext(trial.device().ordinal()).release().run();
        try {
            expectEqual("Memory after another reference's release", data, raw.read(address, KIB, stream));
        } catch (RuntimeException e) {
            throw new AssertionError("Releasing one reference to a context broke the others: " + e, e);
        }
    }

    private static void allocations(Trial trial) {
        RawDevice raw = trial.raw();
        expectAlignedAndApart("allocate", raw::allocate);
        expectAlignedAndApart("allocatePinned", bytes -> raw.own(raw.driver().allocatePinned(raw.context(), bytes)));
    }

    private static void expectAlignedAndApart(String call, LongFunction<Long> allocate) {
        TreeMap<Long, Long> ends = new TreeMap<>();
        for (int i = 0; i < 3 * LENGTHS.length; i++) {
            long bytes = LENGTHS[i % LENGTHS.length];
            long address = allocate.apply(bytes);
            String block = "%s of %s bytes gave 0x%x".formatted(call, bytes, address);
            expect(address != 0 && address % ALIGNMENT == 0, block + ", which is not aligned to 256 bytes.");
            Map.Entry<Long, Long> neighbour = ends.lowerEntry(address + bytes);
            expect(neighbour == null || neighbour.getValue() <= address, block + ", which overlaps a live block.");
            ends.put(address, address + bytes);
        }
    }

    private static void exhaustion(Trial trial) {
        RawDevice raw = trial.raw();
        expectThrows("allocate of 256 TiB", MemoryExhaustedException.class, () -> raw.allocate(IMPOSSIBLE));
        long stream = raw.stream();
        byte[] data = random(KIB, 2);
        expectEqual("Memory allocated afterwards", data, raw.read(raw.holding(data, stream), KIB, stream));
    }

    /** Each direction moves a range into the middle of other bytes, which whole copies put there and fetch. */
    private static void copies(Trial trial) {
        // Made first, so that it goes only after the device has ended its work.
        Arena pageable = trial.arena();
        RawDevice raw = trial.raw();
        long stream = raw.stream();
        for (int length : LENGTHS) {
            int whole = length + 2 * GUARD;
            byte[] data = random(whole, length);
            byte[] around = random(whole, -length);
            byte[] expected = around.clone();
            System.arraycopy(data, 1, expected, GUARD, length);
            long source = raw.holding(data, stream);
            expectEqual("A copy of " + whole + " bytes to the device and back", data, raw.read(source, whole, stream));

            String range = " of " + length + " bytes to offset " + GUARD;
            long target = raw.holding(around, stream);
            raw.copy(source + 1, target + GUARD, length, stream);
            expectEqual("A copy within the device" + range, expected, raw.read(target, whole, stream));
            for (boolean pinned : new boolean[] {true, false}) {
                String side = pinned ? "pinned memory" : "pageable memory";
                MemorySegment host = pinned ? raw.pinned(whole) : pageable.allocate(whole);
                raw.upload(host.copyFrom(MemorySegment.ofArray(around)), target, stream);
                raw.download(source + 1, host.asSlice(GUARD, length), stream);
                raw.finish(stream);
                expectEqual("A download to " + side + range, expected, bytes(host));
                raw.upload(host.copyFrom(MemorySegment.ofArray(data)).asSlice(1, length), target + GUARD, stream);
                expectEqual("An upload from " + side + range, expected, raw.read(target, whole, stream));
            }
        }
    }

    private static void fills(Trial trial) {
        RawDevice raw = trial.raw();
        long stream = raw.stream();
        for (int length : LENGTHS) {
            byte[] expected = new byte[length + 2 * GUARD];
            Arrays.fill(expected, (byte) 0x5A);
            long target = raw.holding(expected, stream);
            // The first has its top bit set, which a widening to int can spread.
            for (int value : new int[] {0xA7, 0}) {
                raw.fill(target + GUARD, value, length, stream);
                Arrays.fill(expected, GUARD, GUARD + length, (byte) value);
                expectEqual(
                        "A fill of " + length + " bytes at offset " + GUARD,
                        expected,
                        raw.read(target, expected.length, stream));
            }
        }
    }

    private static void freesDeviceMemory(Trial trial) {
        RawDevice raw = trial.raw();
        long stream = raw.stream();
        Supplier<Owned> block = () -> {
            Owned owned = raw.driver().allocate(raw.context(), LEAK_BYTES);
            raw.fill(owned.handle(), 1, LEAK_BYTES, stream);
            raw.finish(stream);
            return owned;
        };
        // The host's free memory moves with every other process.
        boolean measured = !raw.isHost()
                && expectReturned("allocate", "freeMemory", () -> -raw.driver().freeMemory(raw.context()), block);
        if (!measured && !expectReturned("allocate", "the resident set", DriverMemoryChecks::residentBytes, block)) {
            throw new Trial.Skipped("Neither freeMemory nor the process's resident set shows its memory.");
        }
    }

    private static void freesPinnedMemory(Trial trial) {
        RawDevice raw = trial.raw();
        Supplier<Owned> block = () -> {
            Owned owned = raw.driver().allocatePinned(raw.context(), LEAK_BYTES);
            NativeMemory.ALL.asSlice(owned.handle(), LEAK_BYTES).fill((byte) 1);
            return owned;
        };
        if (!expectReturned("allocatePinned", "the resident set", DriverMemoryChecks::residentBytes, block)) {
            throw new Trial.Skipped("The process's resident set does not show its pinned memory.");
        }
    }

    /**
     * Makes and releases blocks in turn. Others move the gauge too, so only growth on every try is a leak.
     *
     * @return false if the gauge does not see a live block, and so could not see a leak
     */
    private static boolean expectReturned(String call, String gauge, LongSupplier used, Supplier<Owned> block) {
        long growth = 0;
        for (int attempt = 0; attempt < LEAK_TRIES; attempt++) {
            long start = used.getAsLong();
            boolean seen = false;
            for (int round = 0; round < LEAK_ROUNDS; round++) {
                long before = used.getAsLong();
                Owned owned = block.get();
                seen |= used.getAsLong() - before >= LEAK_BYTES / 2;
                owned.release().run();
            }
            growth = used.getAsLong() - start;
            if (growth < LEAK_ROUNDS * LEAK_BYTES * 2 / 3) {
                return seen;
            }
        }
        throw new AssertionError("Memory from %s is never freed: by %s, %s released blocks of %s MiB still take %s MiB."
                .formatted(call, gauge, LEAK_ROUNDS, LEAK_BYTES / MIB, growth / MIB));
    }

    private static long residentBytes() {
        try {
            return Files.readAllLines(Path.of("/proc/self/status")).stream()
                    .filter(line -> line.startsWith("VmRSS:"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) * KIB)
                    .sum();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void anyThread(Trial trial) {
        RawDevice raw = trial.raw();
        byte[] data = random(KIB, 3);
        long stream = on(PLATFORM, raw::stream);
        Owned block = on(PLATFORM, () -> raw.driver().allocate(raw.context(), KIB));
        long address = raw.own(block);
        on(PLATFORM, Executors.callable(() -> raw.upload(raw.pinned(data), address, stream)));
        on(PLATFORM, Executors.callable(() -> raw.fill(address, 0, 1, stream)));
        data[0] = 0;
        expectEqual("What other threads wrote", data, on(PLATFORM, () -> raw.read(address, KIB, stream)));
        on(PLATFORM, Executors.callable(() -> raw.release(block)));
    }
}
