package dev.hotbay.collective.mpi.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.shared.transport.Patience;
import java.time.Duration;

/** Operations that MPI has started and not yet finished. Waiting for them polls, so it can end at any time. */
final class Requests implements AutoCloseable {
    private static final int STATUS = Long.BYTES;
    private static final int SLOT_BYTES = STATUS + MpiAbi.STATUS_BYTES;

    private final Mpi mpi;
    private final Workspace workspace = new Workspace();
    private long slots;
    private int started;
    private int finished;
    private volatile boolean aborted;

    Requests(Mpi mpi) {
        this.mpi = mpi;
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
        Patience.await(what, timeout, this::poll);
    }

    /** Whether MPI may still touch memory that it was given. */
    boolean arePending() {
        return finished < started;
    }

    int bytesReceived(int operation) {
        return mpi.ask(MpiFunction.GET_COUNT, slot(operation) + STATUS, mpi.get(MpiObject.BYTE));
    }

    /** Makes the wait in progress throw, and every later one. Any thread may call this. */
    void abort() {
        aborted = true;
    }

    @Override
    public void close() {
        workspace.close();
    }

    /** Testing one request drives all the others too. */
    private boolean poll() {
        while (arePending() && mpi.test(slot(finished), slot(finished) + STATUS)) {
            finished++;
        }
        if (arePending()) {
            checkNotAborted();
        }
        return !arePending();
    }

    private void checkNotAborted() {
        if (aborted) {
            throw new CollectiveException("The MPI communicator was aborted.");
        }
    }

    private long slot(int operation) {
        return slots + (long) operation * SLOT_BYTES;
    }
}
