package dev.hotbay.device.internal.driver;

import dev.hotbay.core.Lease;
import dev.hotbay.core.WaitTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does one device's native releases, off the caller's thread. A release may wait for the device, which would block the
 * caller and break a capture, so none runs while a capture is open. A free of memory also waits until no collective is
 * in flight: it can hold the vendor's lock while it waits, and so keep another rank of this process from joining in.
 */
public final class Reaper {
    private static final Logger LOG = LoggerFactory.getLogger(Reaper.class);

    /** A free that takes longer is waiting for the device already, and a queued call must not. */
    private static final Duration FREE_UNDER_WAY = Duration.ofMillis(100);

    private final DeviceThreads threads;
    private final Lane releases = new Lane();
    private final Lane frees = new Lane();
    private final List<Runnable> deferredForeign = new ArrayList<>();
    private final Runnable drain = this::drain;
    private @Nullable Lane current;
    private boolean draining;
    private int running;
    private volatile int captures;
    private volatile int collectives;

    Reaper(DeviceThreads threads) {
        this.threads = threads;
    }

    /** Queues the release of a stream, event, graph or registration. */
    public synchronized void later(Runnable release) {
        releases.add(release);
        wake();
    }

    /** Queues a free of memory. */
    public synchronized void free(Runnable free) {
        frees.add(free);
        wake();
    }

    /** Runs foreign code, which may block, apart from the queue: on this thread if allowed, else on a worker. */
    public void foreign(Runnable release, boolean onThisThread) {
        if (!onThisThread) {
            threads.workers().execute(() -> foreign(release, true));
            return;
        }
        synchronized (this) {
            if (captures > 0) {
                deferredForeign.add(release);
                return;
            }
            running++;
        }
        runCounted(() -> runLogged(release));
    }

    /** Waits for what has been queued so far and is not being put off. */
    public synchronized void awaitQueued(Duration limit) {
        long releasesDue = releases.queued;
        long freesDue = frees.queued;
        wake();
        Waits.onMonitor(
                this,
                () -> captures > 0
                        || (releases.finished >= releasesDue && (frees.finished >= freesDue || collectives > 0)),
                limit);
    }

    /** Whether a capture is open that a release could break. */
    public boolean isPaused() {
        return captures > 0;
    }

    public boolean defersFrees() {
        return captures > 0 || collectives > 0;
    }

    /** Puts off frees of memory until the result is closed, and lets one that has begun get ahead. */
    public synchronized Lease holdFreesBack() {
        Lease hold = Lease.of(() -> countCollective(-1));
        countCollective(1);
        if (collectives == 1 && current == frees) {
            Waits.uninterruptibly(() -> Waits.onMonitor(this, () -> current != frees, FREE_UNDER_WAY));
        }
        return hold;
    }

    public static void runLogged(Runnable release) {
        try {
            release.run();
        } catch (Throwable e) {
            logFailure(e);
        }
    }

    public static void logFailure(Throwable failure) {
        try {
            LOG.warn("A release action failed", failure);
        } catch (VirtualMachineError | LinkageError ignored) {
            // There was no room even to log, and later releases must still run.
        }
    }

    /** Runs a call on this thread, during which no capture begins, and says whether it could. */
    boolean runUnlessPaused(Runnable call) {
        synchronized (this) {
            if (captures > 0) {
                return false;
            }
            running++;
        }
        runCounted(call);
        return true;
    }

    /** Stops releases until {@link #resume()}, and waits for those under way. */
    synchronized void pause() {
        captures++;
        notifyAll();
        boolean quiet = false;
        try {
            quiet = Waits.onMonitor(this, () -> running == 0, Waits.VENDOR_CALL);
        } finally {
            if (!quiet) {
                resume();
            }
        }
        if (!quiet) {
            throw new WaitTimeoutException("A capture cannot begin while a release is waiting for the device. "
                    + "Let queued work finish, and try again.");
        }
    }

    synchronized void resume() {
        if (--captures == 0) {
            deferredForeign.forEach(release -> foreign(release, false));
            deferredForeign.clear();
            wake();
        }
    }

    private synchronized void countCollective(int change) {
        collectives += change;
        if (!frees.tasks.isEmpty()) {
            notifyAll();
            wake();
        }
    }

    private void wake() {
        if (!draining && dueLane() != null) {
            threads.housekeeping().execute(drain);
            draining = true;
        }
    }

    private @Nullable Lane dueLane() {
        if (captures > 0) {
            return null;
        }
        return !releases.tasks.isEmpty() ? releases : collectives == 0 && !frees.tasks.isEmpty() ? frees : null;
    }

    private void drain() {
        while (true) {
            Lane lane;
            Runnable release;
            synchronized (this) {
                lane = dueLane();
                if (lane == null) {
                    draining = false;
                    return;
                }
                release = lane.tasks.remove();
                current = lane;
                running++;
            }
            runLogged(release);
            synchronized (this) {
                lane.finished++;
                current = null;
                running--;
                notifyAll();
            }
        }
    }

    private void runCounted(Runnable call) {
        try {
            call.run();
        } finally {
            synchronized (this) {
                running--;
                notifyAll();
            }
        }
    }

    private static final class Lane {
        // An ArrayDeque loses what it holds if the heap runs out while it grows.
        @SuppressWarnings("JdkObsolete")
        final Queue<Runnable> tasks = new LinkedList<>();

        long queued;
        long finished;

        void add(Runnable task) {
            tasks.add(task);
            queued++;
        }
    }
}
