package dev.hotbay.collective.shm.internal;

import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.shared.collective.Signature;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives, through one ring for each ordered pair of ranks. A sender posts what it sends and fills the ring
 * at once, but is done only when the receiver has accepted the post, so that both learn of a mismatch.
 */
final class Transfers {
    private static final int POSTED = 0;
    private static final int SIGNATURE = 8;
    private static final int COUNT = 16;
    private static final int WRITTEN = 24;
    private static final int STUCK_SENDING = 32;
    private static final int ACCEPTED = Board.LINE;
    private static final int READ = Board.LINE + 8;
    private static final int STUCK_RECEIVING = Board.LINE + 16;
    private static final int AWAITED_SIGNATURE = Board.LINE + 24;
    private static final int AWAITED_COUNT = Board.LINE + 32;
    private static final int RING = 2 * Board.LINE;

    private static final long NOT_STARTED = -1;
    private static final long DONE = Long.MAX_VALUE;

    private final Board board;
    private final Steps steps;
    private final Waiter waiter;
    private final int rank;
    /** For each peer and direction, whether an earlier transfer of this round still has the ring. */
    private final boolean[] taken;

    private long[] moved = new long[2];

    Transfers(Board board, Steps steps, Waiter waiter, int rank) {
        this.board = board;
        this.steps = steps;
        this.waiter = waiter;
        this.rank = rank;
        this.taken = new boolean[2 * board.ranks];
    }

    void run(List<? extends Call> calls) {
        moved = moved.length < calls.size() ? new long[calls.size()] : moved;
        Arrays.fill(moved, NOT_STARTED);
        waiter.reset();
        int first = 0;
        while (first < calls.size()) {
            if (advanceAll(calls, first)) {
                waiter.reset();
            } else {
                Call stuck = calls.get(first);
                waiter.pause(stuck.peer(), stuck);
                if (waiter.isLong()) {
                    waiter.giveUp(steps.conflict(stuck));
                    waiter.giveUp(calls.size() == 1 ? standoff(stuck, moved[0]) : null);
                }
            }
            while (first < calls.size() && moved[first] == DONE) {
                first++;
            }
        }
    }

    private boolean advanceAll(List<? extends Call> calls, int first) {
        boolean progress = false;
        Arrays.fill(taken, false);
        for (int i = first; i < calls.size(); i++) {
            Call call = calls.get(i);
            boolean sends = call.operation() == Operation.SEND;
            int ring = 2 * call.peer() + (sends ? 1 : 0);
            long before = moved[i];
            if (before != DONE && !taken[ring]) {
                moved[i] = sends ? send(call, before) : receive(call, before);
                taken[ring] = moved[i] != DONE;
                progress |= moved[i] != before;
            }
        }
        return progress;
    }

    private long send(Call call, long sent) {
        long pair = board.pair(rank, call.peer());
        if (sent == NOT_STARTED) {
            Board.set(pair + SIGNATURE, Signature.of(call));
            Board.set(pair + COUNT, Signature.count(call));
            Board.release(pair + POSTED, Board.get(pair + POSTED) + 1);
            return 0;
        }
        if (sent == call.byteSize()) {
            return Board.acquire(pair + ACCEPTED) == Board.get(pair + POSTED) ? DONE : sent;
        }
        long written = Board.get(pair + WRITTEN);
        long room = board.ringBytes - (written - Board.acquire(pair + READ));
        long length = run(written, Math.min(room, call.byteSize() - sent));
        if (length > 0) {
            Board.copy(call.send() + sent, at(pair, written), length);
            Board.release(pair + WRITTEN, written + length);
        }
        return sent + length;
    }

    private long receive(Call call, long received) {
        long pair = board.pair(call.peer(), rank);
        if (received == NOT_STARTED) {
            return accept(call, pair) ? 0 : NOT_STARTED;
        }
        long read = Board.get(pair + READ);
        long length = run(read, Math.min(Board.acquire(pair + WRITTEN) - read, call.byteSize() - received));
        if (length > 0) {
            Board.copy(at(pair, read), call.receive() + received, length);
            Board.release(pair + READ, read + length);
        }
        return received + length == call.byteSize() ? DONE : received + length;
    }

    private boolean accept(Call call, long pair) {
        long posted = Board.acquire(pair + POSTED);
        if (posted == Board.get(pair + ACCEPTED)) {
            return false;
        }
        long signature = Board.get(pair + SIGNATURE);
        long count = Board.get(pair + COUNT);
        if (!Signature.sameType(signature, Signature.of(call)) || count != Signature.count(call)) {
            throw disagreement(call, signature, count);
        }
        Board.release(pair + ACCEPTED, posted);
        return true;
    }

    /**
     * Finds two ranks that each only send to the other, or each only receive from it. A rank says which message it is
     * stuck on by that message's number, so what it said goes stale by itself.
     */
    private @Nullable RuntimeException standoff(Call call, long movedSoFar) {
        long outward = board.pair(rank, call.peer());
        long inward = board.pair(call.peer(), rank);
        if (call.operation() == Operation.SEND) {
            Board.release(outward + STUCK_SENDING, Board.get(outward + POSTED));
            if (Board.acquire(inward + STUCK_SENDING) > Board.get(inward + ACCEPTED)) {
                return disagreement(call, Board.get(inward + SIGNATURE), Board.get(inward + COUNT));
            }
        } else if (movedSoFar == NOT_STARTED) {
            Board.set(inward + AWAITED_SIGNATURE, Signature.of(call));
            Board.set(inward + AWAITED_COUNT, Signature.count(call));
            Board.release(inward + STUCK_RECEIVING, Board.get(inward + ACCEPTED) + 1);
            if (Board.acquire(outward + STUCK_RECEIVING) > Board.get(outward + POSTED)) {
                return disagreement(call, Board.get(outward + AWAITED_SIGNATURE), Board.get(outward + AWAITED_COUNT));
            }
        }
        return null;
    }

    private RuntimeException disagreement(Call call, long signature, long count) {
        return Signature.disagreement(rank, Signature.of(call), Signature.count(call), call.peer(), signature, count);
    }

    /** How much to copy at once: not past the ring's end, and so little that both ranks can copy at the same time. */
    private long run(long position, long available) {
        long toEnd = board.ringBytes - (position & (board.ringBytes - 1));
        return Math.min(available, Math.min(toEnd, board.ringBytes / 2));
    }

    private long at(long pair, long position) {
        return pair + RING + (position & (board.ringBytes - 1));
    }
}
