package dev.hotbay.collective.mpi.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.core.HotbayException;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.util.List;
import org.slf4j.LoggerFactory;

/** One rank's private copy of {@code MPI_COMM_WORLD}. */
final class MpiTransport implements HostTransport {
    private static final int TAG = 0;
    /** An empty message with this tag says that its sender has aborted. It is only ever probed for. */
    private static final int ABORT_TAG = 1;

    private static final PlatformThreads THREADS = new PlatformThreads("hotbay-mpi", 64);

    private final Mpi mpi;
    private final MpiRequests requests;
    private final Workspace handle;
    private final long communicator;
    private final long pieceBytes;
    private final MpiCollectives collectives;
    private final int rank;
    private final int size;
    private volatile boolean aborted;

    private MpiTransport(Mpi mpi, MpiRequests requests, Workspace handle, Roster roster, long pieceBytes) {
        this.rank = roster.rank();
        this.size = roster.size();
        this.mpi = mpi;
        this.requests = requests;
        this.handle = handle;
        this.communicator = mpi.abi().readHandle(handle.reserve(Long.BYTES));
        this.pieceBytes = pieceBytes;
        this.collectives = new MpiCollectives(mpi, requests, communicator, size, pieceBytes);
        requests.setPeerCheck(this::checkPeers);
    }

    static MpiTransport join(Mpi mpi, Roster roster, long pieceBytes) {
        MpiRequests requests = new MpiRequests(mpi);
        Workspace handle = new Workspace();
        guarded(requests, () -> {
            mpi.start(roster.timeout());
            checkWorld(mpi, roster);
            long copy = handle.reserve(Long.BYTES);
            requests.run(roster.timeout(), MpiFunction.COMM_IDUP, mpi.get(MpiObject.COMM_WORLD), copy);
            mpi.call(MpiFunction.COMM_SET_ERRHANDLER, mpi.abi().readHandle(copy), mpi.get(MpiObject.ERRORS_RETURN));
        });
        return new MpiTransport(mpi, requests, handle, roster, pieceBytes);
    }

    @Override
    public boolean supports(Call call) {
        return !call.operation().reduces() || MpiCollectives.reduces(call.dataType(), call.reduction());
    }

    @Override
    public boolean cancels() {
        return false;
    }

    @Override
    public void run(Call call) {
        guarded(requests, () -> collectives.run(call));
    }

    @Override
    public void transfer(List<? extends Call> transfers) {
        guarded(requests, () -> {
            requests.prepare(transfers.stream().mapToLong(this::pieces).sum());
            transfers.forEach(this::start);
            Call first = transfers.getFirst();
            requests.await("The " + first.operation() + " with rank " + first.peer() + " over MPI", first.timeout());
            checkSizes(transfers);
        });
    }

    @Override
    public void abort() {
        aborted = true;
        try {
            THREADS.run(this::notifyPeers);
        } catch (HotbayException failure) {
            LoggerFactory.getLogger(MpiTransport.class).debug("The other ranks were not told of an abort.", failure);
        } finally {
            requests.abort();
        }
    }

    @Override
    public void close() {
        if (requests.arePending()) {
            return;
        }
        try (requests;
                handle;
                collectives) {
            // An aborted one is kept, or a later communicator could reuse its context and meet its notices.
            if (!aborted && MpiProcess.whyDisabled().isEmpty()) {
                guarded(requests, () -> mpi.call(MpiFunction.COMM_FREE, handle.reserve(Long.BYTES)));
            }
        } catch (HotbayException failure) {
            LoggerFactory.getLogger(MpiTransport.class).debug("The MPI communicator was not freed.", failure);
        }
    }

    private void notifyPeers() {
        try (Scratch request = Scratch.take(Long.BYTES)) {
            for (int peer = 0; peer < size; peer++) {
                if (peer != rank) {
                    mpi.call(
                            MpiFunction.ISEND,
                            0,
                            0,
                            mpi.get(MpiObject.BYTE),
                            peer,
                            ABORT_TAG,
                            communicator,
                            request.address());
                    mpi.call(MpiFunction.REQUEST_FREE, request.address());
                }
            }
        }
    }

    private void checkPeers() {
        try (Scratch found = Scratch.take(Integer.BYTES);
                Scratch status = Scratch.take(MpiAbi.STATUS_BYTES)) {
            for (int peer = 0; peer < size; peer++) {
                mpi.call(MpiFunction.IPROBE, peer, ABORT_TAG, communicator, found.address(), status.address());
                if (found.getInt(0) != 0) {
                    throw new CollectiveException("Rank " + peer + " gave up, and its own error has the cause.");
                }
            }
        }
    }

    /** The last piece is short, even empty, so that ends which differ in size always differ in some piece. */
    private long pieces(Call transfer) {
        return transfer.byteSize() / pieceBytes + 1;
    }

    private long bytesOfPiece(Call transfer, long piece) {
        return Math.min(pieceBytes, transfer.byteSize() - piece * pieceBytes);
    }

    private void start(Call transfer) {
        boolean sends = transfer.operation() == Operation.SEND;
        for (long piece = 0; piece < pieces(transfer); piece++) {
            requests.start(
                    sends ? MpiFunction.ISEND : MpiFunction.IRECV,
                    (sends ? transfer.send() : transfer.receive()) + piece * pieceBytes,
                    bytesOfPiece(transfer, piece),
                    mpi.get(MpiObject.BYTE),
                    transfer.peer(),
                    TAG,
                    communicator);
        }
    }

    /** MPI reports a message that is too long, but takes a short one for complete. */
    private void checkSizes(List<? extends Call> transfers) {
        int request = 0;
        for (Call transfer : transfers) {
            for (long piece = 0; piece < pieces(transfer); piece++, request++) {
                if (transfer.operation() == Operation.RECEIVE
                        && requests.bytesReceived(request) != bytesOfPiece(transfer, piece)) {
                    throw new CollectiveException("Rank " + transfer.peer() + " sent "
                            + (piece * pieceBytes + requests.bytesReceived(request)) + " bytes, but this rank expected "
                            + transfer.byteSize() + ". Give a send and its receive the same size.");
                }
            }
        }
    }

    private static void checkWorld(Mpi mpi, Roster roster) {
        int rank = mpi.ask(MpiFunction.COMM_RANK, mpi.get(MpiObject.COMM_WORLD));
        int size = mpi.ask(MpiFunction.COMM_SIZE, mpi.get(MpiObject.COMM_WORLD));
        if (rank != roster.rank() || size != roster.size()) {
            throw new CollectiveException(mpi.version() + " takes this process for rank " + rank + " of " + size
                    + ", not rank " + roster.rank() + " of " + roster.size()
                    + ". Set collective.mpi.library to the MPI that the launcher belongs to.");
        }
    }

    /** Runs MPI calls on a platform thread. MPI cannot take a request back, so leaving one unfinished disables it. */
    private static void guarded(MpiRequests requests, Runnable calls) {
        try {
            THREADS.run(calls);
        } catch (RuntimeException failure) {
            if (requests.arePending()) {
                MpiProcess.disable("it cannot cancel a call that failed: " + failure.getMessage());
            }
            throw failure;
        }
    }
}
