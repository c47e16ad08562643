package dev.hotbay.model.internal.session;

import dev.hotbay.model.spi.Runner;
import org.jspecify.annotations.Nullable;

/** Stops one run or load, from any thread, and says if it may wait for memory. It lasts through all its attempts. */
public final class RunControl {
    /** Why the caller or the clock has stopped it, which is final. */
    private volatile @Nullable RuntimeException stopped;

    /** What the present attempt could not allocate. */
    private @Nullable RuntimeException shortage;

    private @Nullable Runner runner;
    private boolean patient;

    /** Under steady load there are always other runs to wait for, so one that can never fit must give up. */
    private int waitsForOtherRuns = 3;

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

    /** Says whether its thread has the scope's turn from now on, and gives what was said before. */
    public synchronized boolean setPatient(boolean hasTurn) {
        boolean before = patient;
        patient = hasTurn;
        return before;
    }

    synchronized boolean mayWait() {
        return patient && stopped == null && shortage == null;
    }

    synchronized boolean takeWaitForOtherRuns() {
        return waitsForOtherRuns-- > 0;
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
