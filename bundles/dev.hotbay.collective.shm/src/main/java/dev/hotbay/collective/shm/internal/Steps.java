package dev.hotbay.collective.shm.internal;

import dev.hotbay.collective.spi.Call;
import dev.hotbay.shared.collective.Signature;
import org.jspecify.annotations.Nullable;

/**
 * Moves all ranks forward in lockstep. In each step a rank fills its line or its slot, stamps the line, and waits for
 * everybody else's stamp; then it may read what they wrote.
 *
 * <p>Two lines and two slots suffice: a rank that stamps step n + 1 has finished reading step n, so once all have, that
 * step's memory can serve step n + 2. The stamp also holds the call's signature, so ranks compare calls at no cost.
 */
final class Steps {
    /** What fits in the stamp's own cache line, and so arrives with it. */
    static final int NOTE_BYTES = 48;

    private static final int COUNT = 8;
    private static final int NOTE = 16;
    private static final long SIGNATURE_MASK = 0xFFFF_FFFFL;

    private final Board board;
    private final Waiter waiter;
    private final int rank;
    private int step;
    private long signature;
    private long count;

    Steps(Board board, Waiter waiter, int rank) {
        this.board = board;
        this.waiter = waiter;
        this.rank = rank;
    }

    /** Says which call the next steps belong to. */
    void begin(long callSignature, long callCount) {
        signature = callSignature;
        count = callCount;
    }

    /** Where to write a few bytes for the next step. */
    long nextNote() {
        return board.line(rank, step + 1) + NOTE;
    }

    /** Where to write for the next step. */
    long nextSlot() {
        return board.slot(rank, step + 1);
    }

    /** The few bytes that a rank wrote for the step just taken. */
    long note(int peer) {
        return board.line(peer, step) + NOTE;
    }

    /** What a rank wrote for the step just taken. */
    long slot(int peer) {
        return board.slot(peer, step);
    }

    /** Where to write a small message for the next step. */
    long nextTray() {
        return board.tray(rank, step + 1);
    }

    /** The small message that a rank wrote for the step just taken. */
    long tray(int peer) {
        return board.tray(peer, step);
    }

    void take(Call call) {
        int next = ++step;
        long stamp = (long) next << Integer.SIZE | signature;
        long own = board.line(rank, next);
        Board.set(own + COUNT, count);
        Board.release(own, stamp);
        for (int peer = 0; peer < board.ranks; peer++) {
            if (peer != rank) {
                long line = board.line(peer, next);
                long theirs = Board.acquire(line);
                waiter.reset();
                while (stepOf(theirs) != next) {
                    waiter.pause(peer, call);
                    theirs = Board.acquire(line);
                }
                if (theirs != stamp || Board.get(line + COUNT) != count) {
                    throw disagreement(signature, count, peer, line);
                }
            }
        }
        // Nobody reads the other line now. Writing it takes it from their caches early, off the next step's path.
        Board.release(board.line(rank, next + 1) + COUNT, 0);
    }

    /** The error for a send or receive whose peer has entered a collective instead, if it has. */
    @Nullable
    RuntimeException conflict(Call transfer) {
        long line = board.line(transfer.peer(), step + 1);
        return stepOf(Board.acquire(line)) == step + 1
                ? disagreement(Signature.of(transfer), Signature.count(transfer), transfer.peer(), line)
                : null;
    }

    private RuntimeException disagreement(long ownSignature, long ownCount, int peer, long line) {
        return Signature.disagreement(
                rank, ownSignature, ownCount, peer, Board.get(line) & SIGNATURE_MASK, Board.get(line + COUNT));
    }

    private static int stepOf(long stamp) {
        return (int) (stamp >>> Integer.SIZE);
    }
}
