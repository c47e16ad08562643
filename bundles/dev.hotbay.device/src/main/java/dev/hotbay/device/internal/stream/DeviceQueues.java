package dev.hotbay.device.internal.stream;

import dev.hotbay.core.Completion;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.memory.Allocation;
import dev.hotbay.device.spi.Streams;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** One device's queues. It knows only those that have work or a capture, so an idle stream costs nothing. */
public final class DeviceQueues {
    private final VendorContext context;
    private final boolean nativeStreams;
    private final Poller poller;
    private final EventPool events;
    private final Set<WorkQueue> busy = ConcurrentHashMap.newKeySet();
    private final Set<Recorder> captures = ConcurrentHashMap.newKeySet();

    /** The other cores are left to those who do the work. */
    private final Semaphore eagerWaiters =
            new Semaphore(Math.max(1, Runtime.getRuntime().availableProcessors() / 2));

    public DeviceQueues(VendorContext context) {
        this.context = context;
        nativeStreams = context.link().has(Streams.class);
        poller = new Poller(context);
        events = new EventPool(context);
    }

    public VendorContext context() {
        return context;
    }

    public boolean hasNativeStreams() {
        return nativeStreams;
    }

    public WorkQueue create(String scope) {
        context.checkReady();
        return nativeStreams
                ? new VendorQueue(this, scope, VendorStream.create(context))
                : new SoftwareQueue(this, scope);
    }

    public WorkQueue wrap(String scope, long handle) {
        if (!nativeStreams && handle != 0) {
            throw new IllegalArgumentException(context.id() + " has no vendor streams to wrap. Use newStream().");
        }
        context.checkReady();
        return nativeStreams
                ? new VendorQueue(this, scope, VendorStream.wrap(context, handle))
                : new SoftwareQueue(this, scope);
    }

    /** The queues with unfinished work. */
    public List<WorkQueue> busy() {
        return List.copyOf(busy);
    }

    /** Waits for the work queued so far. */
    public void synchronize() {
        List<WorkQueue> queues = busy();
        queues.forEach(WorkQueue::checkNotInOwnCallback);
        queues.forEach(WorkQueue::awaitQueued);
    }

    /** Lets go of what finished work still holds, without waiting. */
    public void retireFinishedWork() {
        if (nativeStreams && !context.reaper().isPaused()) {
            busy.forEach(queue -> queue.poll(0));
        }
    }

    /** The unfinished pieces of work on all streams. */
    public long depth() {
        return busy.stream().mapToLong(WorkQueue::depth).sum();
    }

    public boolean isIdle() {
        return busy.isEmpty();
    }

    /** Adds, for each queue with unfinished work on an allocation, the last such work. */
    public void collectWorkOn(Allocation allocation, List<Completion> into) {
        for (WorkQueue queue : busy) {
            queue.pending().stream()
                    .filter(work -> work.holds.touches(allocation))
                    .findFirst()
                    .ifPresent(into::add);
        }
    }

    public void abandonCaptures() {
        captures.forEach(Recorder::abandon);
    }

    /** The driver has left. */
    public void close() {
        events.close();
    }

    Poller poller() {
        return poller;
    }

    EventPool events() {
        return events;
    }

    Semaphore eagerWaiters() {
        return eagerWaiters;
    }

    boolean hasCaptures() {
        return !captures.isEmpty();
    }

    void addBusy(WorkQueue queue) {
        busy.add(queue);
    }

    void removeBusy(WorkQueue queue) {
        busy.remove(queue);
    }

    void addCapture(Recorder capture) {
        captures.add(capture);
    }

    void removeCapture(Recorder capture) {
        captures.remove(capture);
    }
}
