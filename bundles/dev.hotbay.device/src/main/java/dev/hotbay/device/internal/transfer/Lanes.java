package dev.hotbay.device.internal.transfer;

import dev.hotbay.core.Completion;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.stream.DeviceQueues;
import dev.hotbay.device.internal.stream.Work;
import dev.hotbay.device.internal.stream.WorkQueue;
import dev.hotbay.device.spi.CopyKind;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A device's own streams for blocking calls: one for each direction, so that uploads do not wait behind downloads. */
final class Lanes {
    private final DeviceQueues queues;
    private final Map<CopyKind, WorkQueue> lanes = new ConcurrentHashMap<>();
    private volatile boolean closed;

    Lanes(DeviceQueues queues) {
        this.queues = queues;
    }

    /** Starts work. It runs on this thread, to its end, if the driver is synchronous. */
    Completion start(CopyKind direction, Work work) {
        VendorContext context = queues.context();
        context.checkReady();
        if (!queues.hasNativeStreams()) {
            context.run(work.operation(), 0); // The caller's own leases last for as long as this does.
            return Completion.done();
        }
        // A virtual thread parks once, for the end, and a worker hands over the work of many in a row.
        return lane(direction).submit(context.isCallableHere() ? work : work.deferred());
    }

    void await(CopyKind direction, Completion started) {
        try {
            started.await();
        } catch (RuntimeException e) {
            WorkQueue lane = lanes.get(direction);
            if (lane != null) {
                lane.takeFailure(); // Nobody synchronises this stream, and a kept failure keeps classes loaded.
            }
            throw e;
        }
    }

    void run(CopyKind direction, Work work) {
        await(direction, start(direction, work));
    }

    void close() {
        closed = true;
        lanes.values().forEach(WorkQueue::close);
    }

    private WorkQueue lane(CopyKind direction) {
        WorkQueue lane = lanes.get(direction);
        lane = lane != null ? lane : lanes.computeIfAbsent(direction, _ -> queues.create("hotbay"));
        if (closed) { // Clearing a block gets this far even then, as it is no new work.
            lane.close();
            throw queues.context().link().gone();
        }
        return lane;
    }
}
