package dev.hotbay.device.internal;

import dev.hotbay.core.WaitTimeoutException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does one device's native frees, in order and off the caller's thread. A free may synchronise the device, which would
 * block the caller and break a capture, so none runs while a capture is open.
 */
final class Reaper {
    private static final Logger LOG = LoggerFactory.getLogger(Reaper.class);
    private static final long RETRY_NANOS = 100_000_000;

    private final Executor background;
    private final BooleanSupplier synchronize;
    private final ArrayDeque<Runnable> queue = new ArrayDeque<>();
    private final List<Runnable> deferredForeign = new ArrayList<>();
    /** Releases that share one synchronisation, which has not started yet. */
    private @Nullable List<Runnable> awaitingSynchronize;

    private long queued;
    private long finished;
    private boolean draining;
    private int running;
    private volatile int captures;

    Reaper(Executor background, BooleanSupplier synchronize) {
        this.background = background;
        this.synchronize = synchronize;
    }

    synchronized void later(Runnable release) {
        queue.add(release);
        queued++;
        wake();
    }

    /** Runs a release after a device synchronisation that starts later than this call. */
    synchronized void afterSynchronize(Runnable release) {
        if (awaitingSynchronize == null) {
            List<Runnable> batch = new ArrayList<>();
            awaitingSynchronize = batch;
            later(() -> {
                synchronized (this) {
                    awaitingSynchronize = null;
                }
                if (synchronize.getAsBoolean()) {
                    batch.forEach(Reaper::runLogged);
                } else { // Another library may have a capture open. Until the wait succeeds, the memory is in use.
                    background.execute(() -> {
                        LockSupport.parkNanos(RETRY_NANOS);
                        batch.forEach(this::afterSynchronize);
                    });
                }
            });
        }
        awaitingSynchronize.add(release);
    }

    /** Runs foreign code, which may block, apart from the queue: on this thread if allowed, else on its own. */
    void foreign(Runnable release, boolean onThisThread) {
        synchronized (this) {
            if (captures > 0) {
                deferredForeign.add(release);
                return;
            }
            running++;
        }
        if (onThisThread) {
            runCounted(release);
        } else {
            background.execute(() -> runCounted(release));
        }
    }

    /** Waits for what has been queued so far, unless a capture defers it. */
    synchronized void awaitQueued() {
        long target = queued;
        Waits.onMonitor(this, () -> finished >= target || captures > 0, Waits.VENDOR_CALL);
    }

    boolean isCapturing() {
        return captures > 0;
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

    static void runLogged(Runnable release) {
        try {
            release.run();
        } catch (Throwable e) {
            logFailure(e);
        }
    }

    static void logFailure(Throwable failure) {
        LOG.warn("A release action failed", failure);
    }

    private void wake() {
        if (!draining && captures == 0 && !queue.isEmpty()) {
            background.execute(this::drain);
            draining = true;
        }
    }

    private void drain() {
        for (Runnable release = next(false); release != null; release = next(true)) {
            runCounted(release);
        }
    }

    private synchronized @Nullable Runnable next(boolean finishedOne) {
        if (finishedOne) {
            finished++;
            notifyAll();
        }
        draining = captures == 0 && !queue.isEmpty();
        if (!draining) {
            return null;
        }
        running++;
        return queue.remove();
    }

    private void runCounted(Runnable release) {
        try {
            runLogged(release);
        } finally {
            synchronized (this) {
                running--;
                notifyAll();
            }
        }
    }
}
