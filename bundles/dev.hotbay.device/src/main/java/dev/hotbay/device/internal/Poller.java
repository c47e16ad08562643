package dev.hotbay.device.internal;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;

/** Retires work that nobody waits for, so that its memory comes back. It runs only while work is in flight. */
final class Poller {
    private static final long PAUSE_NANOS = 500_000;

    private final Executor background;
    private final Set<WorkQueue> queues = ConcurrentHashMap.newKeySet();
    private boolean running;

    Poller(Executor background) {
        this.background = background;
    }

    synchronized void add(WorkQueue queue) {
        queues.add(queue);
        if (!running) {
            background.execute(this::run);
            running = true;
        }
    }

    void remove(WorkQueue queue) {
        queues.remove(queue);
    }

    private void run() {
        while (goesOn()) {
            LockSupport.parkNanos(PAUSE_NANOS);
            queues.forEach(queue -> Reaper.runLogged(queue::poll));
        }
    }

    private synchronized boolean goesOn() {
        running = !queues.isEmpty();
        return running;
    }
}
