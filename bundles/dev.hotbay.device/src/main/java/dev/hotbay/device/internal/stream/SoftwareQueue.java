package dev.hotbay.device.internal.stream;

import dev.hotbay.core.HotbayException;

/** A stream of a driver that has none, such as the host's: a worker runs each piece of work to its end. */
final class SoftwareQueue extends WorkQueue {
    /** A few milliseconds' worth, as the waiter cannot be interrupted meanwhile. */
    private static final long MOST_BYTES_ON_WAITER = 16L << 20;

    SoftwareQueue(DeviceQueues device, String scope) {
        super(device, scope);
    }

    @Override
    public long handle() {
        return 0;
    }

    @Override
    public long exposeHandle() {
        return 0;
    }

    @Override
    public Object identity() {
        return this;
    }

    @Override
    public boolean isShared() {
        return false;
    }

    @Override
    public boolean isPerThread() {
        return false;
    }

    @Override
    public boolean recoverFromCapture() {
        return true;
    }

    @Override
    void poll(long needed) {}

    @Override
    void expedite(long needed) {}

    @Override
    boolean startsOnCaller(Work work) {
        return false;
    }

    @Override
    boolean startsOnWaiter(Work work) {
        return context.isHost() && work.bytes <= MOST_BYTES_ON_WAITER;
    }

    @Override
    boolean mayStart(Work work) {
        return true;
    }

    @Override
    void start(Work work, boolean onCaller) {
        runHere(work);
    }

    @Override
    void repair() {
        Work work = active;
        if (work != null && work.orphaned) {
            if (work.failure == null) {
                work.failure =
                        new Failure(new HotbayException("The thread that ran this work ran out of stack or heap."));
            }
            context.threads().workers().execute(() -> endActive(work));
            work.orphaned = false;
        }
    }

    @Override
    boolean waitOnDevice(Work other) {
        return false;
    }

    @Override
    boolean isQuiet() {
        return true;
    }

    @Override
    void beforeCapture() {}

    @Override
    boolean isFrozenByThisThread() {
        return false;
    }

    @Override
    void destroy() {}
}
