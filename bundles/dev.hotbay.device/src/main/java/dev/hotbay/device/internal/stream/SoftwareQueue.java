package dev.hotbay.device.internal.stream;

/** A stream of a driver that has none, such as the host's: a worker runs each piece of work to its end. */
final class SoftwareQueue extends WorkQueue {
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
    boolean mayStart(Work work) {
        return true;
    }

    @Override
    void start(Work work, boolean onCaller) {
        runHere(work);
    }

    @Override
    void repair() {}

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
