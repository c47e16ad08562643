package dev.hotbay.device.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceEvent;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.GraphPool;
import dev.hotbay.device.Memory;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Objects;
import java.util.function.LongConsumer;

/** A stream: it checks what it is asked to do, and turns that into work for its queue. */
final class StreamHandle implements DeviceStream {
    final WorkQueue queue;

    private final DeviceView view;
    private final DeviceCore device;
    private final Tracked tracked;

    StreamHandle(DeviceView view, WorkQueue queue) {
        this.view = view;
        this.queue = queue;
        device = view.core;
        tracked = view.track(this, queue, "stream");
    }

    static StreamHandle of(DeviceStream stream, DeviceCore device) {
        if (stream instanceof StreamHandle handle && handle.device == device) {
            return handle;
        }
        throw new IllegalArgumentException("A stream of " + device.id + " is needed here, not a " + stream + ".");
    }

    @Override
    public Device device() {
        return view;
    }

    @Override
    public Buffer allocate(long bytes) {
        queue.checkOpen();
        device.context.checkReady();
        BufferHandle reused = isCapturing() ? null : StreamOrderedReuse.find(queue, view, bytes);
        return reused != null ? reused : keepIfCapturing(view.allocate(device.memory, bytes));
    }

    /** Puts a new buffer in the graph's private pool. */
    BufferHandle keepIfCapturing(BufferHandle buffer) {
        Recording capture = queue.recording();
        if (capture != null) {
            capture.keep(buffer);
        }
        return buffer;
    }

    @Override
    public Completion copy(Memory source, Memory target) {
        MemoryHandle from = contiguous(source);
        MemoryHandle to = contiguous(target);
        Copies.check(from, to);
        checkSameVendor(from);
        checkSameVendor(to);
        if (Copies.deviceOf(from.allocation) != device && Copies.deviceOf(to.allocation) != device) {
            checkReachable(from);
            checkReachable(to);
        }
        if (!queue.software && isCapturing() && Copies.hasPageableEnd(from, to)) {
            throw new IllegalStateException("A copy of pageable host memory cannot be captured. Use pinned memory.");
        }
        CopyEvent event = new CopyEvent();
        event.begin();
        Operation operation = Copies.between(device, from, to);
        Completion end = operation != null
                ? submit(Copies.work(operation, from, to, Holds.take(from, to)))
                : enqueueHost(List.of(from, to), () -> Transfers.copy(from, to));
        event.report(from, to, true);
        return end;
    }

    @Override
    public Completion fill(Memory target, byte value) {
        MemoryHandle to = contiguous(target);
        to.checkWritable();
        checkReachable(to);
        if (to.kind().isHostAccessible() && !device.host) {
            return enqueueHost(List.of(to), () -> Transfers.fill(to, value));
        }
        return submit(Work.of(Copies.fill(to.address, value, to.byteSize), Holds.take(to)));
    }

    @Override
    public Completion enqueueForeign(List<? extends Leasable> held, LongConsumer work) {
        Objects.requireNonNull(work, "work");
        Leasable[] named = held.toArray(new Leasable[0]);
        for (Leasable each : named) {
            if (each instanceof MemoryHandle memory) {
                checkSameVendor(memory);
            }
        }
        Holds holds = Holds.take(named);
        Background background = device.runtime.background;
        return submit(Work.foreign(
                (revision, context, stream) -> background.runOnPlatformThread(
                        () -> revision.driver.withContext(context, () -> holds.runCallback(() -> work.accept(stream)))),
                holds));
    }

    @Override
    public Completion enqueueHost(List<? extends Leasable> held, Runnable task) {
        Objects.requireNonNull(task, "task");
        refuseInCapture("Java code, file I/O or a host transport");
        if (!queue.software) {
            mark(); // The task waits for this, and so for what other libraries have put on the vendor's stream.
        }
        return submit(Work.host(task, Holds.take(held.toArray(new Leasable[0]))));
    }

    @Override
    public void waitFor(Completion other) {
        queue.checkOpen();
        Completion awaited = other instanceof EventHandle event ? event.work : other;
        boolean inOrderAnyway = awaited instanceof Work work
                ? work.queue() == queue || work.hasEnded()
                : awaited instanceof Recording.Recorded && isCapturing();
        if (inOrderAnyway) {
            return;
        }
        if (isCapturing() && awaited.isDone()) {
            return;
        }
        refuseInCapture("A wait for other work");
        if (awaited instanceof Work work
                && work.queue().device == device
                && work.queue().shareEventOf(work) instanceof InFlight.SharedEvent(long event, Lease lease)) {
            try (lease) {
                submit(Work.of(
                        (revision, context, stream) -> revision.streams().waitForEvent(context, stream, event),
                        Holds.sharing(lease)));
            }
        } else if (!awaited.isDone()) {
            submit(Work.host(awaited::await, Holds.NONE));
        }
    }

    @Override
    public Completion mark() {
        return submit(Work.of(Operation.NOTHING, Holds.NONE));
    }

    @Override
    public DeviceEvent record() {
        refuseInCapture("An event");
        return EventHandle.record(view, queue);
    }

    @Override
    public void synchronize() {
        queue.checkOpen();
        refuseInCapture("Waiting for the stream");
        if (!queue.software && device.context.state() == DeviceState.READY) {
            mark();
        }
        queue.awaitQueued();
        RuntimeException failure = queue.takeFailure();
        if (failure != null) {
            throw failure;
        }
        device.context.checkNotLost();
    }

    @Override
    public long handle() {
        queue.checkOpen();
        queue.awaitIssued();
        return queue.handle;
    }

    @Override
    public Capture beginCapture() {
        return beginCapture(new PrivatePool(device));
    }

    @Override
    public Capture beginCapture(GraphPool pool) {
        if (!(pool instanceof PrivatePool own && own.device == device)) {
            throw new IllegalArgumentException("A capture on " + device.id + " needs a graph pool of that device.");
        }
        return new CaptureHandle(view, this, Recording.begin(queue, own));
    }

    @Override
    public boolean isCapturing() {
        return queue.recording() != null;
    }

    @Override
    public Lease lease() {
        return queue.lease();
    }

    @Override
    public void close() {
        view.untrack(tracked);
    }

    @Override
    public String toString() {
        return "stream on " + device.id;
    }

    /** Queues work, after whatever an earlier owner of its memory still has running on another stream. */
    Completion submit(Work work) {
        try {
            for (Leasable held : work.holds.named) {
                Work earlier = held instanceof MemoryHandle memory ? memory.allocation.readyAfter : null;
                if (earlier != null && !earlier.hasEnded()) {
                    work.holds.releaseOnFailure(() -> orderAfter(earlier));
                }
            }
            return queue.submit(work);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    void refuseInCapture(String what) {
        if (isCapturing()) {
            throw Recording.cannotCapture(what);
        }
    }

    private void orderAfter(Work earlier) {
        Recording capture = queue.recording();
        if (capture != null) {
            capture.graph.replayAfter(earlier);
        } else {
            waitFor(earlier);
        }
    }

    private static MemoryHandle contiguous(Memory memory) {
        MemoryHandle handle = MemoryHandle.of(memory);
        if (!handle.isContiguous()) {
            throw new IllegalArgumentException("A stream copies and fills contiguous memory only, not a " + handle
                    + ". Use copyTo or fill on it.");
        }
        return handle;
    }

    private void checkSameVendor(MemoryHandle memory) {
        DeviceCore owner = Copies.deviceOf(memory.allocation);
        if (owner != null && owner.context.link != device.context.link) {
            throw wrongDevice(memory);
        }
    }

    private void checkReachable(MemoryHandle memory) {
        DeviceCore owner = Copies.deviceOf(memory.allocation);
        if (owner != null && owner != device) {
            throw wrongDevice(memory);
        }
    }

    private IllegalArgumentException wrongDevice(MemoryHandle memory) {
        return new IllegalArgumentException(
                "A %s cannot use a %s. Use a stream of that device, or move the data with copyTo."
                        .formatted(this, memory));
    }

    @Override
    public Completion copy(Buffer source, Buffer target, List<dev.hotbay.device.CopyRange> ranges) {
        throw new UnsupportedOperationException();
    }
}
