package dev.hotbay.device.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.ffm.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The blocking reads, writes, fills and copies. Host memory needs no driver, so it stays usable after one has left. */
final class Transfers {
    private static final long CHUNK_BYTES = 8L << 20;
    /** Up to this, one download of a strided tensor with its gaps beats a driver call for each run. */
    private static final long CHEAP_SPAN_BYTES = 64L << 20;

    private Transfers() {}

    static void read(MemoryHandle source, long offset, MemorySegment target) {
        Layout layout = source.typedLayout();
        try (Lease held = source.leaseForHost()) {
            if (layout == null || layout.isContiguous()) {
                download(source, held, offset, target);
                return;
            }
            long span = layout.endOffset() - layout.lowestOffset();
            if (source.kind().isHostAccessible() || span > Math.max(CHEAP_SPAN_BYTES, 2 * source.byteSize)) {
                Runs.forEach(layout, (at, dense, bytes) -> download(source, held, at, target.asSlice(dense, bytes)));
                return;
            }
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment all = arena.allocate(span);
                download(source, held, layout.lowestOffset(), all);
                Runs.forEach(
                        layout,
                        (at, dense, bytes) ->
                                MemorySegment.copy(all, at - layout.lowestOffset(), target, dense, bytes));
            }
        }
    }

    static void write(MemoryHandle target, long offset, MemorySegment source) {
        target.checkWritable();
        Layout layout = target.typedLayout();
        try (Lease held = target.leaseForHost()) {
            if (layout == null || layout.isContiguous()) {
                upload(target, held, offset, source);
            } else {
                Runs.forEach(layout, (at, dense, bytes) -> upload(target, held, at, source.asSlice(dense, bytes)));
            }
        }
    }

    static void fill(MemoryHandle target, byte value) {
        target.checkWritable();
        Layout layout = target.typedLayout();
        try (Lease held = target.leaseForHost()) {
            if (layout == null || layout.isContiguous()) {
                fill(target, held, 0, target.byteSize, value);
            } else {
                Runs.forEach(layout, (at, _, bytes) -> fill(target, held, at, bytes, value));
            }
        }
    }

    static void copy(MemoryHandle source, MemoryHandle target) {
        Copies.check(source, target);
        CopyEvent event = new CopyEvent();
        event.begin();
        try (Lease from = source.leaseForHost();
                Lease to = target.leaseForHost()) {
            DeviceCore device =
                    Copies.deviceOf(target.kind().isHostAccessible() ? source.allocation : target.allocation);
            Operation operation = device == null ? null : Copies.between(device, source, target);
            if (!source.isContiguous() || !target.isContiguous()) {
                copyThroughHost(source, target, source.byteSize);
            } else if (device == null) {
                MemorySegment.copy(NativeMemory.ALL, source.address, NativeMemory.ALL, target.address, source.byteSize);
            } else if (operation != null) {
                device.runBlocking(Copies.work(operation, source, target, Holds.sharing(from, to)));
            } else {
                copyThroughHost(source, target, CHUNK_BYTES);
            }
        }
        event.report(source, target, false);
    }

    private static void copyThroughHost(MemoryHandle source, MemoryHandle target, long chunkBytes) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment chunk = arena.allocate(Math.min(chunkBytes, source.byteSize));
            for (long done = 0; done < source.byteSize; done += chunkBytes) {
                MemorySegment part = chunk.asSlice(0, Math.min(chunkBytes, source.byteSize - done));
                read(source, done, part);
                write(target, done, part);
            }
        }
    }

    private static void fill(MemoryHandle target, Lease held, long offset, long bytes, byte value) {
        if (target.kind().isHostAccessible()) {
            NativeMemory.ALL.asSlice(target.address + offset, bytes).fill(value);
        } else if (bytes > 0) {
            target.allocation.device.runBlocking(
                    Work.of(Copies.fill(target.address + offset, value, bytes), Holds.sharing(held)));
        }
    }

    private static void download(MemoryHandle source, Lease held, long offset, MemorySegment target) {
        long address = source.address + offset;
        if (source.kind().isHostAccessible()) {
            MemorySegment.copy(NativeMemory.ALL, address, target, 0, target.byteSize());
            return;
        }
        DeviceCore device = source.allocation.device;
        staged(device, target.byteSize(), (staging, stagingHeld, done, bytes) -> {
            device.runBlocking(Work.of(
                    Copies.copy(CopyKind.DEVICE_TO_HOST, address + done, staging, bytes),
                    Holds.sharing(held, stagingHeld)));
            MemorySegment.copy(NativeMemory.ALL, staging, target, done, bytes);
        });
    }

    private static void upload(MemoryHandle target, Lease held, long offset, MemorySegment source) {
        long address = target.address + offset;
        if (target.kind().isHostAccessible()) {
            MemorySegment.copy(source, 0, NativeMemory.ALL, address, source.byteSize());
            return;
        }
        DeviceCore device = target.allocation.device;
        staged(device, source.byteSize(), (staging, stagingHeld, done, bytes) -> {
            MemorySegment.copy(source, done, NativeMemory.ALL, staging, bytes);
            device.runBlocking(Work.of(
                    Copies.copy(CopyKind.HOST_TO_DEVICE, staging, address + done, bytes),
                    Holds.sharing(held, stagingHeld)));
        });
    }

    /** A caller's segment may be on the heap or be closed at any time, so the device never sees it. */
    private static void staged(DeviceCore device, long total, Chunk chunk) {
        Allocation staging = Allocation.cached(device, device.staging, null, Math.min(total, CHUNK_BYTES));
        try (Lease held = Lease.of(staging)) {
            for (long done = 0; done < total; done += CHUNK_BYTES) {
                chunk.move(staging.address, held, done, Math.min(CHUNK_BYTES, total - done));
            }
        }
    }

    private interface Chunk {
        void move(long staging, Lease stagingHeld, long done, long bytes);
    }
}
