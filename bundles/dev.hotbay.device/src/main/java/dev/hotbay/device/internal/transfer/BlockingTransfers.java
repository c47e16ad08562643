package dev.hotbay.device.internal.transfer;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Lease;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.internal.driver.Operation;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.driver.Waits;
import dev.hotbay.device.internal.memory.Allocation;
import dev.hotbay.device.internal.memory.BlockingCopies;
import dev.hotbay.device.internal.memory.CachedAllocation;
import dev.hotbay.device.internal.memory.DeviceMemory;
import dev.hotbay.device.internal.memory.MemoryHandle;
import dev.hotbay.device.internal.memory.TensorHandle;
import dev.hotbay.device.internal.stream.Callback;
import dev.hotbay.device.internal.stream.DeviceQueues;
import dev.hotbay.device.internal.stream.Holds;
import dev.hotbay.device.internal.stream.Work;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.ffm.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One device's blocking reads, writes, fills and copies. Host memory needs no driver, so it stays usable after one. */
public final class BlockingTransfers implements BlockingCopies {
    private static final Logger LOG = LoggerFactory.getLogger(BlockingTransfers.class);
    private static final long HOST_TILE_BYTES = 32L << 20;

    private final DeviceMemory memory;
    private final VendorContext context;
    private final Lanes lanes;
    private final Staging staging;
    private final Set<String> announced = ConcurrentHashMap.newKeySet();

    public BlockingTransfers(DeviceMemory memory, DeviceQueues queues) {
        this.memory = memory;
        context = memory.context();
        lanes = new Lanes(queues);
        staging = new Staging(memory, lanes);
    }

    @Override
    public void read(MemoryHandle source, long offset, MemorySegment target) {
        try (Lease held = source.leaseForHost()) {
            if (source.isContiguous() && source.kind().isHostAccessible()) {
                MemorySegment.copy(NativeMemory.ALL, source.firstByte() + offset, target, 0, target.byteSize());
            } else if (source.isContiguous()) {
                read(source, held, CopyShape.dense(source.firstByte() + offset, 0, target.byteSize()), target);
            } else if (aliases(source, target)) {
                withTemporary(target.byteSize(), source.allocation().isSecret(), dense -> {
                    read(source, held, CopyShape.gather(source, 0), dense);
                    target.copyFrom(dense);
                });
            } else {
                read(source, held, CopyShape.gather(source, 0), target);
            }
        }
        new Route(CopyChecks.deviceOf(source), null).count(source.allocation().context(), target.byteSize());
    }

    @Override
    public void write(MemoryHandle target, long offset, MemorySegment source) {
        target.checkOpen();
        target.checkWritable();
        try (Lease held = target.leaseForHost()) {
            if (target.isContiguous() && target.kind().isHostAccessible()) {
                MemorySegment.copy(source, 0, NativeMemory.ALL, target.firstByte() + offset, source.byteSize());
            } else if (target.isContiguous()) {
                write(target, held, CopyShape.dense(0, target.firstByte() + offset, source.byteSize()), source);
            } else if (aliases(target, source)) {
                withTemporary(
                        source.byteSize(),
                        target.allocation().isSecret(),
                        dense -> write(target, held, CopyShape.scatter(0, target), dense.copyFrom(source)));
            } else {
                write(target, held, CopyShape.scatter(0, target), source);
            }
        }
        new Route(null, CopyChecks.deviceOf(target)).count(target.allocation().context(), source.byteSize());
    }

    @Override
    public void fill(MemoryHandle target, byte value) {
        target.checkOpen();
        target.checkWritable();
        try (Lease held = target.leaseForHost()) {
            CopyShape shape = fillShape(target);
            if (target.kind().isHostAccessible()) {
                shape.forEachRun(
                        (_, at) -> NativeMemory.ALL.asSlice(at, shape.width()).fill(value));
            } else if (shape.width() > 0) {
                lanes.run(
                        CopyKind.DEVICE_TO_DEVICE,
                        DeviceCalls.work(DeviceCalls.fill(shape, value), shape, Holds.sharing(held)));
            }
        }
    }

    @Override
    public void copy(MemoryHandle source, MemoryHandle target) {
        CopyChecks.check(source, target);
        CopyEvent event = new CopyEvent();
        event.begin();
        try (Lease from = source.leaseForHost();
                Lease to = target.leaseForHost()) {
            End reader = new End(source, from);
            End writer = new End(target, to);
            CopyShape shape = CopyShape.between(source, target);
            if (shape != null && !CopyChecks.mayOverlap(source, target)) {
                copy(reader, writer, shape);
            } else {
                copyThroughTemporary(reader, writer);
            }
        }
        Route.of(source, target).count(target.allocation().context(), source.byteSize());
        event.report(source, target, source.byteSize(), false);
    }

    @Override
    public void convert(TensorHandle source, TensorHandle target) {
        if (Conversion.check(source, target)) {
            CopyEvent event = new CopyEvent();
            event.begin();
            Conversion.run(source, target, context.threads().converters());
            Route.of(source, target).count(target.allocation().context(), target.byteSize());
            event.report(source, target, target.byteSize(), false);
        } else {
            copy(source, target);
        }
    }

    /** Zeroes device memory that no allocation holds, even while the driver is stopping. It cannot be interrupted. */
    public void clear(long address, long bytes) {
        CopyShape shape = CopyShape.dense(address, address, bytes);
        Callback.run(Holds.NONE, () -> {
            Work work = DeviceCalls.work(DeviceCalls.fill(shape, (byte) 0), shape, Holds.NONE);
            Completion end = lanes.start(CopyKind.DEVICE_TO_DEVICE, work);
            // The block must not be used or freed while the fill may still run.
            Waits.uninterruptibly(() -> lanes.await(CopyKind.DEVICE_TO_DEVICE, end));
        });
    }

    /** The driver has left. */
    public void close() {
        lanes.close();
    }

    static CopyShape fillShape(MemoryHandle target) {
        if (target.isContiguous()) {
            return CopyShape.dense(target.firstByte(), target.firstByte(), target.byteSize());
        }
        CopyShape shape = CopyShape.scatter(0, target).asFill().inTargetOrder();
        CopyChecks.checkRewrites(target, shape.bytes());
        return shape;
    }

    /** Copies dense ranges that are known not to overlap. */
    static void copy(MemoryHandle source, MemoryHandle target, List<CopyShape> ranges) {
        try (Lease from = source.leaseForHost();
                Lease to = target.leaseForHost()) {
            ranges.forEach(range -> copy(new End(source, from), new End(target, to), range));
        }
    }

    private static void copy(End source, End target, CopyShape copy) {
        Route route = Route.of(source.memory, target.memory);
        BlockingTransfers device = (route.target() != null ? target : source).transfers();
        if (route.source() == null && (route.target() == null || source.isPageableFor(device))) {
            device = target.transfers();
            device.write(target.memory, target.held, copy, NativeMemory.ALL, source.isSecret());
            return;
        }
        if (route.target() == null && target.isPageableFor(device)) {
            device.read(source.memory, source.held, copy, NativeMemory.ALL, target.isSecret());
            return;
        }
        CopyShape shape = copy.inTargetOrder();
        if (route.isOpenTo(device.context)
                && !DeviceCalls.takesTooMany(shape, device.context.link(), !route.crossesDevices())) {
            Operation operation = route.operation(shape, () -> true);
            Holds holds = Holds.sharing(source.held, target.held);
            device.lanes.run(
                    route.kind(),
                    route.crossesDevices() ? Work.series(operation, holds) : DeviceCalls.work(operation, shape, holds));
        } else {
            device.copyThroughHost(source, target, shape, route);
        }
    }

    /** For ends that may overlap, or that no common loops walk: all of the source is read before anything is written. */
    private static void copyThroughTemporary(End source, End target) {
        BlockingTransfers device = source.transfers();
        Route route = Route.of(source.memory, target.memory);
        long bytes = source.memory.byteSize();
        if (route.source() == null || route.source() != route.target()) {
            device.announceIfBetweenDevices(route);
            withTemporary(bytes, source.isSecret() || target.isSecret(), dense -> {
                device.read(source.memory, source.held, CopyShape.gather(source.memory, 0), dense, target.isSecret());
                target.transfers()
                        .write(
                                target.memory,
                                target.held,
                                CopyShape.scatter(0, target.memory),
                                dense,
                                source.isSecret());
            });
            return;
        }
        Allocation temporary = device.temporary(source.memory, target.memory);
        try (Lease held = temporary.firstLease()) {
            device.lanes.run(
                    CopyKind.DEVICE_TO_DEVICE,
                    Work.series(
                            throughTemporary(route.kind(), source.memory, temporary, target.memory, () -> true),
                            Holds.sharing(source.held, target.held, held)));
        }
    }

    /** Dense memory of this device for a copy to pass through. */
    Allocation temporary(MemoryHandle source, MemoryHandle target) {
        Allocation temporary = CachedAllocation.take(context, memory.own(), null, source.byteSize());
        if (source.allocation().isSecret() || target.allocation().isSecret()) {
            temporary.markSecret();
        }
        return temporary;
    }

    static Operation throughTemporary(
            CopyKind kind, MemoryHandle source, Allocation temporary, MemoryHandle target, BooleanSupplier mayBatch) {
        Operation gather = DeviceCalls.copy(
                kind, CopyShape.gather(source, temporary.address()).inTargetOrder(), mayBatch);
        Operation scatter = DeviceCalls.copy(
                kind, CopyShape.scatter(temporary.address(), target).inTargetOrder(), mayBatch);
        return (revision, context, stream) -> {
            gather.issue(revision, context, stream);
            scatter.issue(revision, context, stream);
        };
    }

    private void copyThroughHost(End source, End target, CopyShape shape, Route route) {
        announceIfBetweenDevices(route);
        withTemporary(
                Math.min(shape.bytes(), HOST_TILE_BYTES),
                source.isSecret() || target.isSecret(),
                dense -> shape.forEachTile(tile -> tile.bytes() <= HOST_TILE_BYTES, tile -> {
                    source.transfers().read(source.memory, source.held, tile.toDense(0), dense, target.isSecret());
                    target.transfers().write(target.memory, target.held, tile.fromDense(0), dense, source.isSecret());
                }));
    }

    private void announceIfBetweenDevices(Route route) {
        VendorContext from = route.source();
        VendorContext to = route.target();
        if (from == null || to == null) {
            return;
        }
        to.counters().copiedThroughHost();
        if (announced.add(from.id() + " " + to.id())) {
            LOG.warn(
                    "A copy from {} to {} passes through the host, as no driver has a call for {}. This is said once.",
                    from.id(),
                    to.id(),
                    route.crossesDevices() ? "these devices and strides" : "its strides");
        }
    }

    private void read(MemoryHandle source, Lease held, CopyShape shape, MemorySegment target) {
        read(source, held, shape, target, false);
    }

    void read(MemoryHandle source, Lease held, CopyShape shape, MemorySegment target, boolean secret) {
        if (source.kind().isHostAccessible()) {
            shape.inTargetOrder().copy(NativeMemory.ALL, target);
        } else if (shape.width() > 0) {
            staging.download(shape, target, held, secret || source.allocation().isSecret());
        } else {
            context.checkReady();
        }
    }

    private void write(MemoryHandle target, Lease held, CopyShape shape, MemorySegment source) {
        write(target, held, shape, source, false);
    }

    void write(MemoryHandle target, Lease held, CopyShape shape, MemorySegment source, boolean secret) {
        if (target.kind().isHostAccessible()) {
            shape.inTargetOrder().copy(source, NativeMemory.ALL);
        } else if (shape.width() > 0) {
            staging.upload(shape, source, held, secret || target.allocation().isSecret());
        } else {
            context.checkReady();
        }
    }

    private static boolean aliases(MemoryHandle memory, MemorySegment segment) {
        return memory.kind().isHostAccessible()
                && segment.isNative()
                && CopyChecks.meets(memory, segment.address(), segment.byteSize());
    }

    static void withTemporary(long bytes, boolean secret, Consumer<MemorySegment> use) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment dense;
            try {
                dense = arena.allocate(bytes);
            } catch (OutOfMemoryError e) {
                throw new MemoryExhaustedException(
                        "A copy needs " + bytes + " bytes of host memory to pass through. Copy it in slices.", e);
            }
            try {
                use.accept(dense);
            } finally {
                if (secret) { // A driver may make its next segment of what the C library gets back here.
                    dense.fill((byte) 0);
                }
            }
        }
    }

    /** One end of a copy, and the hold on it. */
    private record End(MemoryHandle memory, Lease held) {
        BlockingTransfers transfers() {
            return (BlockingTransfers) memory.owner().copies();
        }

        boolean isPageableFor(BlockingTransfers device) {
            return memory.allocation().isPageableFor(device.context);
        }

        boolean isSecret() {
            return memory.allocation().isSecret();
        }
    }
}
