package dev.hotbay.collective.mpi.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.SplittableTransport;
import dev.hotbay.collective.spi.TransportHandle;
import dev.hotbay.core.HotbayException;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.slf4j.LoggerFactory;

/** One rank's private copy of {@code MPI_COMM_WORLD}, or a group that was split from one. */
final class MpiTransport implements SplittableTransport {
    /** It changes with the handle's entries, the tags, the reductions left to MPI or the way calls are cut. */
    private static final String FORMAT = "mpi/1";

    private static final int TAG = 0;
    /** An empty message with this tag says that its sender has aborted. It is only ever probed for. */
    private static final int ABORT_TAG = 1;

    private static final long NOTIFY_SECONDS = 2;

    private static final PlatformThreads THREADS = new PlatformThreads("hotbay-mpi", 64);

    private final Mpi mpi;
    private final MpiRequests requests;
    private final TransportHandle handle;
    private final long communicator;
    private final long pieceBytes;
    private final MpiCollectives collectives;
    private final int rank;
    private final int size;
    private final AtomicBoolean aborted;
    /** Whether a call was left unfinished, so that MPI may still touch the workspaces. */
    private final AtomicBoolean abandoned;

    /** Continues with the state that {@link #on} made, in this revision or another. */
    MpiTransport(Mpi mpi, TransportHandle handle) {
        this.handle = handle.requireFormat(FORMAT);
        if (handle.<Long>get("library") != mpi.libraryHandle()) {
            throw new CollectiveException("It has loaded another MPI than the communicator's: " + mpi.version() + ".");
        }
        this.mpi = mpi;
        this.rank = handle.<Integer>get("rank");
        this.size = handle.<Integer>get("size");
        this.communicator = handle.<Long>get("communicator");
        this.pieceBytes = handle.<Long>get("pieceBytes");
        this.aborted = handle.get("aborted");
        this.abandoned = handle.get("abandoned");
        this.requests = new MpiRequests(mpi, new Workspace(handle.get("requests")), aborted);
        this.collectives = new MpiCollectives(mpi, requests, handle);
        requests.setPeerCheck(this::checkPeers);
    }

    static MpiTransport join(Mpi mpi, Roster roster, long pieceBytes) {
        return THREADS.call(() -> {
            mpi.start(roster.timeout());
            checkWorld(mpi, roster);
            MpiRequests requests = new MpiRequests(mpi, new Workspace(new AtomicReference<>()), new AtomicBoolean());
            Workspace result = new Workspace(new AtomicReference<>());
            long copy = result.reserve(Long.BYTES);
            guarded(
                    requests,
                    () -> requests.run(roster.timeout(), MpiFunction.COMM_IDUP, mpi.get(MpiObject.COMM_WORLD), copy));
            try (requests;
                    result) {
                return on(mpi, mpi.abi().readHandle(copy), pieceBytes);
            }
        });
    }

    private static MpiTransport on(Mpi mpi, long communicator, long pieceBytes) {
        mpi.call(MpiFunction.COMM_SET_ERRHANDLER, communicator, mpi.get(MpiObject.ERRORS_RETURN));
        return new MpiTransport(
                mpi,
                new TransportHandle(
                        FORMAT,
                        Map.of(
                                "library",
                                mpi.libraryHandle(),
                                "communicator",
                                communicator,
                                "rank",
                                mpi.ask(MpiFunction.COMM_RANK, communicator),
                                "size",
                                mpi.ask(MpiFunction.COMM_SIZE, communicator),
                                "pieceBytes",
                                pieceBytes,
                                "aborted",
                                new AtomicBoolean(),
                                "abandoned",
                                new AtomicBoolean(),
                                "requests",
                                new AtomicReference<>(),
                                "inputs",
                                new AtomicReference<>(),
                                "results",
                                new AtomicReference<>())));
    }

    @Override
    public SplittableTransport split(int color, int rankInGroup, Duration timeout) {
        return THREADS.call(() -> {
            Runnable check = requests.checkDuringBlockingCall(mpi.allowsConcurrentCalls());
            return on(mpi, mpi.split(communicator, color, rankInGroup, timeout, check), pieceBytes);
        });
    }

    @Override
    public Optional<TransportHandle> handOver() {
        return Optional.of(handle);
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
        perform(() -> collectives.run(call));
    }

    @Override
    public void transfer(List<? extends Call> transfers) {
        perform(() -> {
            requests.prepare(transfers.stream().mapToLong(this::pieces).sum());
            transfers.forEach(this::start);
            Call first = transfers.getFirst();
            requests.await("The " + first.operation() + " with rank " + first.peer() + " over MPI", first.timeout());
            checkSizes(transfers);
        });
    }

    @Override
    public void abort() {
        // The peers first, as ending this rank's wait disables MPI. A split may keep that call out for good.
        try {
            CompletableFuture.runAsync(this::notifyPeers, task -> PlatformThreads.start("hotbay-mpi-abort", task))
                    .orTimeout(NOTIFY_SECONDS, TimeUnit.SECONDS)
                    .join();
        } catch (CompletionException failure) {
            LoggerFactory.getLogger(MpiTransport.class).debug("The other ranks were not told of an abort.", failure);
        } finally {
            aborted.set(true);
        }
    }

    @Override
    public void close() {
        if (abandoned.get()) {
            return;
        }
        try (requests;
                collectives) {
            // An aborted one is kept, or a later communicator could reuse its context and meet its notices.
            if (!aborted.get() && MpiProcess.whyDisabled().isEmpty()) {
                THREADS.run(this::free);
            }
        } catch (HotbayException failure) {
            LoggerFactory.getLogger(MpiTransport.class).debug("The MPI communicator was not freed.", failure);
        }
    }

    private void perform(Runnable calls) {
        try {
            guarded(requests, calls);
        } finally {
            if (requests.arePending()) {
                abandoned.set(true);
            }
        }
    }

    private void free() {
        try (Scratch variable = Scratch.take(Long.BYTES)) {
            mpi.abi().writeHandle(variable.address(), communicator);
            mpi.call(MpiFunction.COMM_FREE, variable.address());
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
