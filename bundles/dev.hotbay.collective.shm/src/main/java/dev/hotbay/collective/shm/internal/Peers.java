package dev.hotbay.collective.shm.internal;

import static dev.hotbay.ffm.NativeMemory.ALL;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.core.WaitTimeoutException;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** Tells the other ranks when this one fails or leaves, and finds out when they have, or have died. */
final class Peers {
    private static final long RUNNING = 0;
    private static final long CLOSED = 1;
    private static final long FAILED = 2;
    private static final long TIMED_OUT = 3;
    private static final int LOST_RANK = 8;
    private static final int MESSAGE = 16;
    private static final int MESSAGE_CHARACTERS = (Board.STATUS_BYTES - MESSAGE - 1) / 3;
    private static final String REMEDY = " Close this communicator; the remaining ranks can form a new one.";

    private final Board board;
    private final SharedFile file;
    private final int rank;

    Peers(Board board, SharedFile file, int rank) {
        this.board = board;
        this.file = file;
        this.rank = rank;
    }

    /** Publishes the first failure. One that came from another rank is there for all to see already. */
    synchronized void announce(Throwable failure) {
        long status = board.status(rank);
        if (Board.acquire(status) == RUNNING && failure() == null) {
            String message = String.valueOf(failure.getMessage());
            ALL.setString(status + MESSAGE, message.substring(0, Math.min(message.length(), MESSAGE_CHARACTERS)));
            Board.set(
                    status + LOST_RANK,
                    failure instanceof CollectiveException e ? e.lostRank().orElse(-1) : -1);
            Board.release(status, failure instanceof WaitTimeoutException ? TIMED_OUT : FAILED);
            // The caller is about to get its memory back, which a slow rank may still be reading.
            VarHandle.fullFence();
        }
    }

    synchronized void leave() {
        if (Board.acquire(board.status(rank)) == RUNNING) {
            Board.release(board.status(rank), CLOSED);
        }
    }

    /** The failure that any rank has announced, this one included. */
    @Nullable
    RuntimeException failure() {
        for (int peer = 0; peer < board.ranks; peer++) {
            long status = board.status(peer);
            long state = Board.acquire(status);
            if (state >= FAILED) {
                String message = "Rank " + peer + " gave up. " + ALL.getString(status + MESSAGE);
                int lost = (int) Board.get(status + LOST_RANK);
                if (state == TIMED_OUT) {
                    return new WaitTimeoutException(message);
                }
                return lost < 0 ? new CollectiveException(message) : CollectiveException.lostRank(lost, message);
            }
        }
        return null;
    }

    /** Why waiting for a rank is pointless, if it is. Costs a system call for each rank. */
    @Nullable
    RuntimeException trouble(int awaited) {
        for (int peer = 0; peer < board.ranks; peer++) {
            // In this order, since a rank says that it leaves before it lets go of its lock.
            if (peer != rank && !file.isAlive(peer) && Board.acquire(board.status(peer)) == RUNNING) {
                return CollectiveException.lostRank(peer, "The process of rank " + peer + " died." + REMEDY);
            }
        }
        boolean left = Board.acquire(board.status(awaited)) == CLOSED;
        RuntimeException failure = failure();
        if (failure == null && left) {
            return CollectiveException.lostRank(
                    awaited, "Rank " + rank + " waits for rank " + awaited + ", which has closed its end." + REMEDY);
        }
        return failure;
    }
}
