package dev.hotbay.collective.mpi.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.core.HotbayException;
import dev.hotbay.shared.transport.PlatformThread;
import java.util.List;
import org.slf4j.LoggerFactory;

/** One rank's private copy of {@code MPI_COMM_WORLD}. */
final class MpiTransport implements HostTransport {
    private static final int TAG = 0;

    private final Mpi mpi;
    private final Requests requests;
    private final Workspace handle;
    private final long communicator;
    private final long pieceBytes;
    private final MpiCollectives collectives;

    private MpiTransport(Mpi mpi, Requests requests, Workspace handle, int size, long pieceBytes) {
        this.mpi = mpi;
        this.requests = requests;
        this.handle = handle;
        this.communicator = mpi.abi().readHandle(handle.reserve(Long.BYTES));
        this.pieceBytes = pieceBytes;
        this.collectives = new MpiCollectives(mpi, requests, communicator, size, pieceBytes);
    }

    static MpiTransport join(Mpi mpi, Roster roster, long pieceBytes) {
        Requests requests = new Requests(mpi);
        Workspace handle = new Workspace();
        guarded(requests, () -> {
            mpi.start(roster.timeout());
            checkWorld(mpi, roster);
            long copy = handle.reserve(Long.BYTES);
            requests.run(roster.timeout(), MpiFunction.COMM_IDUP, mpi.get(MpiObject.COMM_WORLD), copy);
            mpi.call(MpiFunction.COMM_SET_ERRHANDLER, mpi.abi().readHandle(copy), mpi.get(MpiObject.ERRORS_RETURN));
        });
        return new MpiTransport(mpi, requests, handle, roster.size(), pieceBytes);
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
        requests.abort();
    }

    @Override
    public void close() {
        if (requests.arePending()) {
            return;
        }
        try (requests;
                handle;
                collectives) {
            if (MpiProcess.whyDisabled().isEmpty()) {
                guarded(requests, () -> mpi.call(MpiFunction.COMM_FREE, handle.reserve(Long.BYTES)));
            }
        } catch (HotbayException failure) {
            LoggerFactory.getLogger(MpiTransport.class).debug("The MPI communicator was not freed.", failure);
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
    private static void guarded(Requests requests, Runnable calls) {
        try {
            PlatformThread.run("hotbay-mpi", calls);
        } catch (RuntimeException failure) {
            if (requests.arePending()) {
                MpiProcess.disable("it cannot cancel a call that failed: " + failure.getMessage());
            }
            throw failure;
        }
    }
}
