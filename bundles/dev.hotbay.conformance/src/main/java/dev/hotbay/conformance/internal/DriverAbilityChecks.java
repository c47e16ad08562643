package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.DriverMemoryChecks.random;
import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.RawDevice.bytes;
import static dev.hotbay.conformance.internal.Trial.KIB;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.spi.BatchedCopies;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.ExpandableSegments;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.PeerCopies;
import dev.hotbay.device.spi.PointerQueries;
import dev.hotbay.device.spi.StridedCopies;
import dev.hotbay.ffm.NativeMemory;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Supplier;

/** What the optional abilities for memory and copies owe, where a driver offers them. */
final class DriverAbilityChecks {
    private static final int BYTES = 64 * KIB;
    private static final int WIDTH = 37;
    private static final int ROWS = 101;
    private static final int SOURCE_PITCH = 64;
    private static final int TARGET_PITCH = 201;

    private DriverAbilityChecks() {}

    static List<Check> all() {
        return List.of(
                Check.alone("driver.registers-and-unregisters-host-memory", DriverAbilityChecks::registers),
                Check.alone("driver.registers-a-read-only-mapping", DriverAbilityChecks::registersReadOnly),
                Check.alone("driver.commits-reserved-address-space", DriverAbilityChecks::commits),
                Check.alone("driver.copies-between-devices", DriverAbilityChecks::copiesBetween),
                Check.alone("driver.finds-the-device-of-an-address", DriverAbilityChecks::findsAddresses),
                Check.alone("driver.copies-rows", DriverAbilityChecks::copiesRows),
                Check.alone("driver.fills-rows", DriverAbilityChecks::fillsRows),
                Check.alone("driver.copies-a-batch", DriverAbilityChecks::copiesABatch));
    }

    /** Another device of the same driver; without one, the check is skipped. */
    static RawDevice peer(Trial trial) {
        Device own = trial.device();
        Device other = trial.service(Devices.class).list().stream()
                .filter(device -> device.kind().equals(own.kind()) && !device.equals(own))
                .findFirst()
                .orElseThrow(() -> new Trial.Skipped("It needs two devices."));
        trial.own(other.in(own.scope()).newStream());
        return trial.own(new RawDevice(trial.driver(), other.ordinal()));
    }

    /** Vendors refuse to register a range twice, so the second round shows a release that does nothing. */
    private static void registers(Trial trial) {
        MemorySegment pages = trial.arena().allocate(BYTES, BYTES);
        RawDevice raw = trial.raw();
        HostRegistration registration = raw.ability(HostRegistration.class);
        long stream = raw.stream();
        long target = raw.allocate(BYTES);
        for (int round = 1; round <= 2; round++) {
            Owned locked;
            try {
                locked = unlessUnavailable(() -> registration.register(raw.context(), pages.address(), BYTES));
            } catch (HotbayException e) {
                throw round == 1
                        ? e
                        : new HotbayException("A released range is still registered. " + e.getMessage(), e);
            }
            expectEqual("The address that register gave", pages.address(), raw.own(locked));
            raw.upload(pages.fill((byte) round), target, stream);
            expectFilled("An upload from registered memory", round, raw.read(target, BYTES, stream));
            raw.release(locked);
        }
    }

    private static void registersReadOnly(Trial trial) throws IOException {
        byte[] data = random(BYTES, 4);
        Path file = Files.write(trial.folder().resolve("mapped"), data);
        MemorySegment mapping;
        try (FileChannel channel = FileChannel.open(file)) {
            mapping = channel.map(FileChannel.MapMode.READ_ONLY, 0, BYTES, trial.arena());
        }
        RawDevice raw = trial.raw();
        HostRegistration registration = raw.ability(HostRegistration.class);
        long stream = raw.stream();
        try {
            raw.own(registration.registerReadOnly(raw.context(), mapping.address(), BYTES));
        } catch (HotbayException e) {
            // The default is the ordinary call, which may need write access. A refusal harms nobody.
            throw new Trial.Skipped("The driver refuses a file's read-only mapping. " + e.getMessage());
        }
        long target = raw.allocate(BYTES);
        raw.upload(mapping, target, stream);
        expectEqual("An upload from a read-only mapping", data, raw.read(target, BYTES, stream));
    }

    private static void commits(Trial trial) {
        RawDevice raw = trial.raw();
        ExpandableSegments segments = raw.ability(ExpandableSegments.class);
        long piece = unlessUnavailable(() -> segments.granularity(raw.context()));
        expect(Long.bitCount(piece) == 1, "The granularity " + piece + " is no power of two.");
        long stream = raw.stream();
        long base = raw.own(segments.reserve(raw.context(), 3 * piece));
        Owned first = segments.commit(raw.context(), base, piece);
        expectEqual("The address that commit gave", base, raw.own(first));
        raw.own(segments.commit(raw.context(), base + piece, piece));
        raw.release(first);
        raw.own(segments.commit(raw.context(), base, piece));

        int length = (int) Math.min(BYTES, piece);
        byte[] data = random(length, 5);
        MemorySegment acrossTheSeam = NativeMemory.ALL.asSlice(base + piece - length / 2, length);
        long address = raw.holding(data, stream);
        raw.download(address, acrossTheSeam, stream);
        raw.finish(stream);
        expectEqual("A download across two committed pieces", data, bytes(acrossTheSeam));
        raw.upload(acrossTheSeam.fill((byte) 7), address, stream);
        expectFilled("An upload across two committed pieces", 7, raw.read(address, length, stream));
    }

    private static void copiesBetween(Trial trial) {
        RawDevice raw = trial.raw();
        PeerCopies peers = raw.ability(PeerCopies.class);
        RawDevice other = peer(trial);
        long stream = raw.stream();
        long otherStream = other.stream();
        byte[] here = random(BYTES, 6);
        byte[] there = random(BYTES, 7);
        long near = raw.holding(here, stream);
        long far = other.holding(there, otherStream);
        peers.copyBetween(raw.context(), raw.context(), near + 1, other.context(), far + 3, KIB + 1, stream);
        raw.finish(stream);
        System.arraycopy(here, 1, there, 3, KIB + 1);
        expectEqual("copyBetween to the other device", there, other.read(far, BYTES, otherStream));
        peers.copyBetween(raw.context(), other.context(), far + 2 * KIB, raw.context(), near + 5, KIB + 1, stream);
        System.arraycopy(there, 2 * KIB, here, 5, KIB + 1);
        expectEqual("copyBetween from the other device", here, raw.read(near, BYTES, stream));
    }

    private static void copiesRows(Trial trial) {
        RawDevice raw = trial.raw();
        StridedCopies strided = raw.ability(StridedCopies.class);
        expectRowsCopied(
                trial,
                raw,
                "copyRows",
                (kind, source, target, stream) -> strided.copyRows(
                        raw.context(), kind, source, SOURCE_PITCH, target, TARGET_PITCH, WIDTH, ROWS, stream));
    }

    private static void copiesABatch(Trial trial) {
        RawDevice raw = trial.raw();
        BatchedCopies batched = raw.ability(BatchedCopies.class);
        expectRowsCopied(trial, raw, "copyBatch", (kind, source, target, stream) -> {
            long[] sources = new long[ROWS];
            long[] targets = new long[ROWS];
            long[] sizes = new long[ROWS];
            Arrays.setAll(sources, row -> source + (long) row * SOURCE_PITCH);
            Arrays.setAll(targets, row -> target + (long) row * TARGET_PITCH);
            Arrays.fill(sizes, WIDTH);
            boolean queued = batched.copyBatch(raw.context(), kind, sources, targets, sizes, stream);
            // The arrays are the caller's again. These sizes are harmless, and show a driver that reads them late.
            Arrays.fill(sizes, 1);
            return queued;
        });
    }

    /** Queues a copy of {@link #ROWS} rows, or declines to. */
    @FunctionalInterface
    private interface RowCopy {
        boolean queue(CopyKind kind, long source, long target, long stream);
    }

    /** In each direction the rows arrive and the gaps stay, or the driver declines and nothing changes. */
    private static void expectRowsCopied(Trial trial, RawDevice raw, String call, RowCopy copy) {
        long stream = raw.stream();
        byte[] data = random(BYTES, 8);
        boolean any = false;
        for (CopyKind way : List.of(CopyKind.HOST_TO_DEVICE, CopyKind.DEVICE_TO_HOST, CopyKind.DEVICE_TO_DEVICE)) {
            byte[] expected = random(BYTES, 9);
            MemorySegment onHost = raw.pinned(way == CopyKind.HOST_TO_DEVICE ? data : expected);
            long source = way == CopyKind.HOST_TO_DEVICE ? onHost.address() : raw.holding(data, stream);
            long target = way == CopyKind.DEVICE_TO_HOST ? onHost.address() : raw.holding(expected, stream);
            if (stream != 0) { // A driver without streams copies at once.
                raw.backlog(stream, 1);
            }
            boolean queued = copy.queue(raw.kind(way), source + 1, target + 3, stream);
            raw.finish(stream);
            for (int row = 0; queued && row < ROWS; row++) {
                System.arraycopy(data, 1 + row * SOURCE_PITCH, expected, 3 + row * TARGET_PITCH, WIDTH);
            }
            String what = call + (queued ? " " : " declined ") + way;
            trial.route(what);
            expectEqual(
                    "The target after " + what,
                    expected,
                    way == CopyKind.DEVICE_TO_HOST ? bytes(onHost) : raw.read(target, BYTES, stream));
            any |= queued;
        }
        if (!any) {
            throw new Trial.Skipped("The driver declines " + call + " in every direction.");
        }
    }

    private static void fillsRows(Trial trial) {
        RawDevice raw = trial.raw();
        StridedCopies strided = raw.ability(StridedCopies.class);
        long stream = raw.stream();
        byte[] expected = random(BYTES, 10);
        long target = raw.holding(expected, stream);
        boolean queued = strided.fillRows(raw.context(), target + 3, TARGET_PITCH, (byte) 0xA7, WIDTH, ROWS, stream);
        for (int row = 0; queued && row < ROWS; row++) {
            Arrays.fill(expected, 3 + row * TARGET_PITCH, 3 + row * TARGET_PITCH + WIDTH, (byte) 0xA7);
        }
        expectEqual("The target after fillRows", expected, raw.read(target, BYTES, stream));
        if (!queued) {
            throw new Trial.Skipped("The driver declines fillRows.");
        }
    }

    private static <T> T unlessUnavailable(Supplier<T> call) {
        try {
            return call.get();
        } catch (UnavailableException e) {
            throw new Trial.Skipped(String.valueOf(e.getMessage()));
        }
    }

    private static void findsAddresses(Trial trial) {
        RawDevice raw = trial.raw();
        PointerQueries queries = raw.ability(PointerQueries.class);
        OptionalInt own = OptionalInt.of(trial.device().ordinal());
        expectEqual("The device of a block's last byte", own, queries.deviceOf(raw.allocate(BYTES) + BYTES - 1));
        for (MemorySegment host : List.of(raw.pinned(BYTES), trial.arena().allocate(BYTES))) {
            expectEqual("The device of host memory", OptionalInt.empty(), queries.deviceOf(host.address()));
        }
    }
}
