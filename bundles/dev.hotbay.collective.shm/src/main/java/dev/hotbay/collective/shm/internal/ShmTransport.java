package dev.hotbay.collective.shm.internal;

import static dev.hotbay.ffm.NativeMemory.ALL;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.HostTransport.SharedMemory;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.shared.collective.Signature;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One rank's end of a shared file. Whatever fails here is announced, so that no other rank waits in vain. */
final class ShmTransport implements HostTransport {
    private final Arena mapping = Arena.ofShared();
    private final Regions regions = new Regions();
    private final SharedFile file;
    private final FileSharing sharing;
    private final int rank;
    private final int ranks;
    private final Arithmetic arithmetic;
    private final Peers peers;
    private final Steps steps;
    private final Movements movements;
    private final Reductions reductions;
    private final Transfers transfers;

    ShmTransport(SharedFile file, FileSharing sharing, int rank, int ranks, Arithmetic arithmetic) {
        Board board = new Board(file.map(mapping), ranks);
        this.file = file;
        this.sharing = sharing;
        this.rank = rank;
        this.ranks = ranks;
        this.arithmetic = arithmetic;
        this.peers = new Peers(board, file, rank);
        Waiter waiter = new Waiter(peers, ranks);
        this.steps = new Steps(board, waiter, rank);
        this.movements = new Movements(board, steps, rank);
        this.reductions = new Reductions(board, steps, regions, peers, arithmetic, rank);
        this.transfers = new Transfers(board, steps, waiter, rank);
    }

    @Override
    public void run(Call call) {
        steps.begin(Signature.of(call), Signature.count(call));
        try {
            switch (call.operation()) {
                case ALL_REDUCE, REDUCE -> reductions.reduce(call);
                case REDUCE_SCATTER -> reductions.reduceScatter(call);
                case BROADCAST -> movements.broadcast(call);
                case ALL_GATHER, GATHER -> movements.gather(call);
                case SCATTER -> movements.scatter(call);
                case ALL_TO_ALL -> movements.allToAll(call);
                case BARRIER -> steps.take(call);
                case SEND, RECEIVE -> transfers.run(List.of(call));
            }
        } catch (RuntimeException e) {
            throw announced(e);
        }
    }

    @Override
    public void transfer(List<? extends Call> calls) {
        try {
            transfers.run(calls);
        } catch (RuntimeException e) {
            throw announced(e);
        }
    }

    @Override
    public Optional<SharedMemory> allocate(long bytes, Call call) {
        steps.begin(Signature.ALLOCATION, bytes);
        try {
            steps.take(call);
            long total = Math.multiplyExact(Regions.stride(bytes), ranks);
            try (SharedFile memory = sharing.share(total, message -> exchange(message, call))) {
                return Optional.of(regions.add(memory, rank, bytes));
            }
        } catch (MemoryExhaustedException e) {
            throw e;
        } catch (RuntimeException e) {
            throw announced(e);
        }
    }

    @Override
    public boolean checksAgreement() {
        return true;
    }

    @Override
    public boolean isVectorized() {
        return arithmetic == Arithmetic.VECTOR;
    }

    @Override
    public String notice() {
        return arithmetic.notice();
    }

    @Override
    public void abort() {
        peers.announce(new CollectiveException("The communicator was aborted."));
    }

    @Override
    public void close() {
        peers.leave();
        mapping.close();
        file.close();
    }

    private List<String> exchange(String message, Call call) {
        ALL.setString(steps.nextSlot(), message);
        steps.take(call);
        List<String> messages = new ArrayList<>();
        for (int peer = 0; peer < ranks; peer++) {
            messages.add(ALL.getString(steps.slot(peer)));
        }
        return messages;
    }

    private RuntimeException announced(RuntimeException failure) {
        peers.announce(failure);
        return failure;
    }
}
