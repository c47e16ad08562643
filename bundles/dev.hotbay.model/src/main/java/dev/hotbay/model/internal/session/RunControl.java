package dev.hotbay.model.internal.session;

import dev.hotbay.model.spi.Runner;
import org.jspecify.annotations.Nullable;

/** Stops one run, from any thread. It lasts through all the attempts at that run. */
public final class RunControl {
    /** Why the caller or the clock has stopped it, which is final. */
    private volatile @Nullable RuntimeException stopped;

    /** What the present attempt could not allocate. */
    private @Nullable RuntimeException shortage;

    private @Nullable Runner runner;

    public synchronized void stop(RuntimeException reason) {
        if (stopped == null) {
            stopped = reason;
            cancelRunner();
        }
    }

    public void checkNotStopped() {
        RuntimeException reason = stopped;
        if (reason != null) {
            throw reason;
        }
    }

    synchronized void failAttempt(RuntimeException reason) {
        if (shortage == null) {
            shortage = reason;
            cancelRunner();
        }
    }

    synchronized void attach(Runner next) {
        runner = next;
        if (stopped != null || shortage != null) {
            next.cancel();
        }
    }

    /** Ends an attempt, and gives the reason if its runner was cancelled. */
    synchronized @Nullable RuntimeException detach() {
        RuntimeException reason = stopped != null ? stopped : shortage;
        runner = null;
        shortage = null;
        return reason;
    }

    private void cancelRunner() {
        if (runner != null) {
            runner.cancel();
        }
    }
}
