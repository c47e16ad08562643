package dev.hotbay.device.internal.transfer;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Lease;
import dev.hotbay.device.CopyRange;
import dev.hotbay.device.internal.driver.Operation;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.memory.Access;
import dev.hotbay.device.internal.memory.Allocation;
import dev.hotbay.device.internal.memory.BufferHandle;
import dev.hotbay.device.internal.memory.MemoryHandle;
import dev.hotbay.device.internal.memory.TensorHandle;
import dev.hotbay.device.internal.stream.Callback;
import dev.hotbay.device.internal.stream.Holds;
import dev.hotbay.device.internal.stream.Work;
import dev.hotbay.device.internal.stream.WorkQueue;
import dev.hotbay.device.spi.CopyKind;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Checks one stream's copies and fills, and turns each into one piece of work. */
public final class QueuedTransfers {
    private final WorkQueue queue;
    private final VendorContext device;
    private final BlockingTransfers blocking;
    private final BooleanSupplier mayBatch;

    public QueuedTransfers(WorkQueue queue, BlockingTransfers blocking) {
        this.queue = queue;
        this.blocking = blocking;
        device = queue.context();
        mayBatch = () -> queue.capture() == null;
    }

    public Completion copy(MemoryHandle source, MemoryHandle target) {
        CopyChecks.check(source, target);
        CopyEvent event = new CopyEvent();
        event.begin();
        Completion end = copy(place(Access.reading(source)), place(Access.overwriting(target)));
        event.report(source, target, source.byteSize(), true);
        return end;
    }

    public Completion copy(BufferHandle source, BufferHandle target, List<CopyRange> given) {
        source.checkOpen();
        target.checkOpen();
        target.checkWritable();
        CopyEvent event = new CopyEvent();
        event.begin();
        CopyRanges ranges = new CopyRanges(source, target, given);
        Route route = checkRoute(source, target);
        Holds holds = Holds.of(
                place(new Access(source, Access.Mode.READ, ranges.sources)),
                place(new Access(target, Access.Mode.OVERWRITE, ranges.targets)));
        if (CopyChecks.mayOverlap(source, target)) {
            ranges.checkSourcesApart(source.firstByte() - target.firstByte());
        }
        List<CopyShape> shapes = ranges.at(source.firstByte(), target.firstByte());
        Completion end;
        if (!route.isOpenTo(device)) {
            end = queue.submitHost(holds, () -> BlockingTransfers.copy(source, target, shapes));
        } else if (!device.isHost() && hasPageableEnd(source, target)) {
            end = queue.submit(
                    Work.series(route.operation(shapes, () -> false), holds).deferred());
        } else {
            end = queue.submit(Work.series(route.operation(shapes, mayBatch), ranges.bytes(), holds));
        }
        event.report(source, target, ranges.bytes(), true);
        return counted(end, route, ranges.bytes());
    }

    public Completion convert(TensorHandle source, TensorHandle target) {
        if (!Conversion.check(source, target)) {
            return copy(source, target);
        }
        checkReachable(source);
        checkReachable(target);
        if (!device.isHost()) {
            queue.refuseInCapture("A conversion, which the host does,");
        }
        Holds holds = Holds.of(place(Access.reading(source)), place(Access.overwriting(target)));
        Runnable conversion = () -> blocking.convert(source, target);
        return device.isHost()
                ? queue.submit(Work.foreign((_, _, _) -> Callback.run(holds, conversion), holds))
                : queue.submitHost(holds, conversion);
    }

    public Completion fill(MemoryHandle target, byte value) {
        target.checkOpen();
        target.checkWritable();
        checkReachable(target);
        Holds holds = Holds.of(place(Access.overwriting(target)));
        CopyShape shape = BlockingTransfers.fillShape(target);
        return target.kind().isHostAccessible() && !device.isHost()
                ? queue.submitHost(holds, () -> target.fill(value))
                : queue.submit(DeviceCalls.work(DeviceCalls.fill(shape, value), shape, holds));
    }

    /** Throws for another vendor's device memory. */
    public void checkSameVendor(MemoryHandle memory) {
        VendorContext owner = CopyChecks.deviceOf(memory);
        if (owner != null && owner.link() != device.link()) {
            throw wrongDevice(memory);
        }
    }

    private Completion copy(Access read, Access write) {
        MemoryHandle source = read.memory();
        MemoryHandle target = write.memory();
        Route route = checkRoute(source, target);
        boolean pageable = hasPageableEnd(source, target);
        CopyShape paired = CopyChecks.mayOverlap(source, target) ? null : CopyShape.between(source, target);
        if (paired == null && route.isOpenTo(device) && route.source() == route.target()) {
            return counted(copyThroughTemporary(route.kind(), read, write), route, source.byteSize());
        }
        CopyShape shape = paired == null ? null : paired.inTargetOrder();
        if (shape == null || !route.isOpenTo(device) || isBetterOnHost(shape, route, pageable)) {
            return queue.submitHost(Holds.of(read, write), () -> blocking.copy(source, target));
        }
        Operation operation = route.operation(shape, mayBatch);
        Holds holds = Holds.of(read, write);
        Work work = DeviceCalls.work(operation, shape, holds);
        return counted(queue.submit(pageable ? work.deferred() : work), route, source.byteSize());
    }

    /** A copy that a capture only recorded has moved nothing. */
    private Completion counted(Completion end, Route route, long bytes) {
        if (end instanceof Work) {
            route.count(device, bytes);
        }
        return end;
    }

    private boolean isBetterOnHost(CopyShape shape, Route route, boolean pageable) {
        return !shape.axes().isEmpty()
                && !device.isHost()
                && queue.capture() == null
                && (pageable || DeviceCalls.takesTooMany(shape, device.link(), !route.crossesDevices()));
    }

    private Completion copyThroughTemporary(CopyKind kind, Access read, Access write) {
        Allocation temporary = blocking.temporary(read.memory(), write.memory());
        try (Lease held = temporary.firstLease()) {
            return queue.submit(Work.series(
                    BlockingTransfers.throughTemporary(kind, read.memory(), temporary, write.memory(), mayBatch),
                    Holds.of(read, write, held::share)));
        }
    }

    private Access place(Access access) {
        access.place(queue.capture());
        return access;
    }

    private Route checkRoute(MemoryHandle source, MemoryHandle target) {
        checkSameVendor(source);
        checkSameVendor(target);
        Route route = Route.of(source, target);
        if (route.source() != device && route.target() != device) {
            checkReachable(source);
            checkReachable(target);
        }
        if (!queue.isSoftware() && queue.capture() != null && hasPageableEnd(source, target)) {
            throw new IllegalStateException(
                    "A copy of pageable host memory cannot be captured. Use memory that is pinned for " + device.id()
                            + ".");
        }
        return route;
    }

    /** A vendor's asynchronous copy is neither asynchronous nor fit for a capture when it has not pinned one end. */
    private boolean hasPageableEnd(MemoryHandle source, MemoryHandle target) {
        return source.allocation().isPageableFor(device) || target.allocation().isPageableFor(device);
    }

    private void checkReachable(MemoryHandle memory) {
        VendorContext owner = CopyChecks.deviceOf(memory);
        if (owner != null && owner != device) {
            throw wrongDevice(memory);
        }
    }

    private IllegalArgumentException wrongDevice(MemoryHandle memory) {
        return new IllegalArgumentException(
                "A stream on %s cannot use a %s. Use a stream of that device, or move the data with copyTo."
                        .formatted(device.id(), memory));
    }
}
