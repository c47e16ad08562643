package dev.hotbay.collective.mpi.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.transport.PollingWait;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/** Operations that MPI has started and not yet finished. Waiting for them polls, so it can end at any time. */
final class MpiRequests implements AutoCloseable {
    private static final int STATUS = Long.BYTES;
    private static final int SLOT_BYTES = STATUS + MpiAbi.STATUS_BYTES;

    /** MPI moves data only while it is polled, so a wait yields for as long as a piece is likely to take. */
    private static final Backoff BACKOFF = new Backoff(0, 50_000_000, 1_000_000);

    /** And later, one poll for each sleep would starve a transfer. */
    private static final int POLLS_PER_SLEEP = 16;

    private static final long PEER_CHECK_NANOS = 200_000_000;

    private final Mpi mpi;
    private final Workspace workspace;
    private final AtomicBoolean aborted;
    private long slots;
    private int started;
    private int finished;
    private Runnable peerCheck = () -> {};
    private long waitingSince;
    private long lastPeerCheck;

    /** @param aborted once any thread sets it, the wait in progress throws, and every later one */
    MpiRequests(Mpi mpi, Workspace workspace, AtomicBoolean aborted) {
        this.mpi = mpi;
        this.workspace = workspace;
        this.aborted = aborted;
    }

    /** Sets what a long wait runs now and then, and which throws if another rank has given up. */
    void setPeerCheck(Runnable check) {
        peerCheck = check;
    }

    /** Starts one operation and waits for it. The arguments leave out the request. */
    void run(Duration timeout, MpiFunction function, long... arguments) {
        prepare(1);
        start(function, arguments);
        await(function, timeout);
    }

    /** Makes room for so many operations, which are numbered from 0 as they start. */
    void prepare(long count) {
        slots = workspace.reserve(count * SLOT_BYTES);
        started = 0;
        finished = 0;
    }

    void start(MpiFunction function, long... arguments) {
        checkNotAborted();
        mpi.call(function, Mpi.with(arguments, slot(started)));
        started++;
    }

    void await(Object what, Duration timeout) {
        waitingSince = System.nanoTime();
        lastPeerCheck = waitingSince;
        PollingWait.await(what, timeout, BACKOFF, this::poll);
    }

    /** Whether MPI may still touch memory that it was given. */
    boolean arePending() {
        return finished < started;
    }

    int bytesReceived(int operation) {
        return mpi.ask(MpiFunction.GET_COUNT, slot(operation) + STATUS, mpi.get(MpiObject.BYTE));
    }

    @Override
    public void close() {
        workspace.close();
    }

    private boolean poll() {
        long now = System.nanoTime();
        for (int polls = now - waitingSince < BACKOFF.yieldNanos() ? 1 : POLLS_PER_SLEEP; polls > 0; polls--) {
            // Testing one request drives all the others too.
            while (arePending() && mpi.test(slot(finished), slot(finished) + STATUS)) {
                finished++;
            }
        }
        if (!arePending()) {
            return true;
        }
        checkNobodyAborted(now);
        return false;
    }

    /**
     * Starts a wait for a call that blocks on another thread, and gives what that wait runs between its polls.
     *
     * @param mayCallMpi whether the call lets others be made, which asking the other ranks needs
     */
    Runnable checkDuringBlockingCall(boolean mayCallMpi) {
        checkNotAborted();
        lastPeerCheck = System.nanoTime();
        return mayCallMpi ? () -> checkNobodyAborted(System.nanoTime()) : this::checkNotAborted;
    }

    private void checkNobodyAborted(long now) {
        checkNotAborted();
        if (now - lastPeerCheck > PEER_CHECK_NANOS) {
            lastPeerCheck = now;
            peerCheck.run();
        }
    }

    private void checkNotAborted() {
        if (aborted.get()) {
            throw new CollectiveException("The MPI communicator was aborted.");
        }
    }

    private long slot(int operation) {
        return slots + (long) operation * SLOT_BYTES;
    }
}
