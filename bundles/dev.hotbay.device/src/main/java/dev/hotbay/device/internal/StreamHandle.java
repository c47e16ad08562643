package dev.hotbay.device.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.CopyRange;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceEvent;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.GraphPool;
import dev.hotbay.device.Kernel;
import dev.hotbay.device.LaunchShape;
import dev.hotbay.device.Memory;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.driver.Operation;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.graph.CaptureSession;
import dev.hotbay.device.internal.graph.PrivatePool;
import dev.hotbay.device.internal.kernel.Launch;
import dev.hotbay.device.internal.memory.Allocation;
import dev.hotbay.device.internal.memory.BufferHandle;
import dev.hotbay.device.internal.memory.MemoryHandle;
import dev.hotbay.device.internal.memory.TensorHandle;
import dev.hotbay.device.internal.scope.ResourceRecord;
import dev.hotbay.device.internal.stream.Callback;
import dev.hotbay.device.internal.stream.Holds;
import dev.hotbay.device.internal.stream.StreamOrderedReuse;
import dev.hotbay.device.internal.stream.Work;
import dev.hotbay.device.internal.stream.WorkQueue;
import dev.hotbay.device.internal.transfer.QueuedTransfers;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Objects;
import java.util.function.LongConsumer;

/** A stream as its scope sees it: it checks what it is asked to do, and turns that into work for its queue. */
final class StreamHandle implements DeviceStream {
    private final DeviceView view;
    private final WorkQueue queue;
    private final VendorContext context;
    private final QueuedTransfers transfers;
    private final ResourceRecord record;

    StreamHandle(DeviceView view, WorkQueue queue) {
        this.view = view;
        this.queue = queue;
        context = queue.context();
        transfers = new QueuedTransfers(queue, view.copies());
        record = view.track(this, "stream", 0, queue);
    }

    static StreamHandle of(DeviceStream stream, DeviceCore device) {
        if (stream instanceof StreamHandle handle && handle.context == device.context()) {
            return handle;
        }
        throw new IllegalArgumentException(
                "A stream of " + device.context().id() + " is needed here, not a " + stream + ".");
    }

    @Override
    public Device device() {
        return view;
    }

    @Override
    public Buffer allocate(long bytes) {
        queue.checkOpen();
        context.checkReady();
        if (queue.capture() instanceof CaptureSession capture) {
            return capture.allocate(bytes);
        }
        Allocation reused = StreamOrderedReuse.find(queue, view.scope(), bytes);
        return reused != null ? BufferHandle.of(view, reused, false) : view.allocate(bytes);
    }

    @Override
    public Completion copy(Memory source, Memory target) {
        return whileReachable(transfers.copy(MemoryHandle.of(source), MemoryHandle.of(target)));
    }

    @Override
    public Completion copy(Buffer source, Buffer target, List<CopyRange> ranges) {
        return whileReachable(
                transfers.copy((BufferHandle) MemoryHandle.of(source), (BufferHandle) MemoryHandle.of(target), ranges));
    }

    @Override
    public Completion convert(Tensor source, Tensor target) {
        return whileReachable(
                transfers.convert((TensorHandle) MemoryHandle.of(source), (TensorHandle) MemoryHandle.of(target)));
    }

    @Override
    public Completion fill(Memory target, byte value) {
        return whileReachable(transfers.fill(MemoryHandle.of(target), value));
    }

    @Override
    public Completion launchUnchecked(Kernel kernel, LaunchShape shape, Object... arguments) {
        return whileReachable(Launch.submit(queue, kernel, shape, arguments));
    }

    @Override
    public Completion enqueueForeign(List<? extends Leasable> held, LongConsumer work) {
        Objects.requireNonNull(work, "work");
        Holds holds = Holds.of(held.toArray(new Leasable[0]));
        holds.forEachAccess(access -> transfers.checkSameVendor(access.memory()));
        Operation callback = (revision, device, stream) ->
                revision.driver().withContext(device, () -> Callback.run(holds, () -> work.accept(stream)));
        return whileReachable(queue.submit(Work.foreign(callback, holds)));
    }

    @Override
    public Completion enqueueHost(List<? extends Leasable> held, Runnable task) {
        Objects.requireNonNull(task, "task");
        return whileReachable(queue.submitHost(Holds.of(held.toArray(new Leasable[0])), task));
    }

    @Override
    public void waitFor(Completion other) {
        queue.checkOpen();
        Completion awaited = other instanceof EventHandle event ? event.work() : other;
        if (!queue.follows(awaited) && !(isCapturing() && awaited.isDone())) {
            queue.refuseInCapture("A wait for other work");
            queue.waitFor(awaited);
        }
        whileReachable(awaited);
    }

    @Override
    public Completion mark() {
        return whileReachable(queue.submit(Work.marker(Operation.NOTHING, Holds.NONE)));
    }

    @Override
    public DeviceEvent record() {
        queue.refuseInCapture("An event");
        return whileReachable(EventHandle.record(view, queue));
    }

    @Override
    public void synchronize() {
        queue.checkOpen();
        queue.refuseInCapture("Waiting for the stream");
        queue.checkNotInOwnCallback();
        if (queue.isShared() && context.state() == DeviceState.READY) {
            mark(); // For what other libraries have put on the vendor's stream.
        }
        queue.awaitQueued();
        RuntimeException failure = whileReachable(queue).takeFailure();
        if (failure != null) {
            throw failure;
        }
        context.checkNotLost();
    }

    @Override
    public long handle() {
        queue.checkOpen();
        return queue.exposeHandle();
    }

    @Override
    public Capture beginCapture() {
        return beginCapture(view.newGraphPool());
    }

    @Override
    public Capture beginCapture(GraphPool pool) {
        if (!(pool instanceof PrivatePool own && own.isOf(context))) {
            throw new IllegalArgumentException("A capture on " + context.id() + " needs a graph pool of that device.");
        }
        if (view.core().hasExpandablePool()) {
            throw new IllegalStateException("A capture cannot begin on " + context.id() + " while the setting "
                    + "pin_memory_expandable_segments is on. Turn it off in the configuration hotbay.pinned.");
        }
        return new CaptureHandle(view, this, CaptureSession.begin(queue, view, own));
    }

    @Override
    public boolean isCapturing() {
        return queue.capture() != null;
    }

    @Override
    public Lease lease() {
        return queue.lease();
    }

    @Override
    public void close() {
        record.close();
    }

    @Override
    public String toString() {
        return "stream on " + context.id();
    }

    WorkQueue queue() {
        return queue;
    }

    /** Puts a new pinned buffer in the graph's private pool. */
    BufferHandle keepIfCapturing(BufferHandle buffer) {
        if (queue.capture() instanceof CaptureSession capture) {
            capture.keep(buffer);
        }
        return buffer;
    }

    /** A dropped stream is closed, which must not happen in the middle of its last call. */
    @SuppressWarnings("ReachabilityFenceUsage") // Nothing is left to protect when the call has thrown.
    private <T> T whileReachable(T result) {
        Reference.reachabilityFence(this);
        return result;
    }
}
