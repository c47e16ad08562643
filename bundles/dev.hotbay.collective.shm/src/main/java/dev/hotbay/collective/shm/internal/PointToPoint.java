package dev.hotbay.collective.shm.internal;

import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.shared.collective.CallSignature;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives, through one ring for each ordered pair of ranks. A sender posts what it sends and fills the ring
 * at once, but is done only when the receiver has accepted the post, so that both learn of a mismatch.
 */
final class PointToPoint {
    private static final int POSTED = 0;
    private static final int SIGNATURE = 8;
    private static final int COUNT = 16;
    private static final int WRITTEN = 24;
    private static final int STUCK_SENDING = 32;
    private static final int ACCEPTED = SegmentLayout.LINE;
    private static final int READ = SegmentLayout.LINE + 8;
    private static final int STUCK_RECEIVING = SegmentLayout.LINE + 16;
    private static final int AWAITED_SIGNATURE = SegmentLayout.LINE + 24;
    private static final int AWAITED_COUNT = SegmentLayout.LINE + 32;
    private static final int RING = 2 * SegmentLayout.LINE;

    private static final long NOT_STARTED = -1;
    private static final long DONE = Long.MAX_VALUE;

    private final SegmentLayout layout;
    private final Lockstep steps;
    private final PeerWait wait;
    private final int rank;
    /** For each peer and direction, whether an earlier transfer of this round still has the ring. */
    private final boolean[] taken;

    private long[] moved = new long[2];

    PointToPoint(SegmentLayout layout, Lockstep steps, PeerWait wait, int rank) {
        this.layout = layout;
        this.steps = steps;
        this.wait = wait;
        this.rank = rank;
        this.taken = new boolean[2 * layout.ranks];
    }

    void run(List<? extends Call> calls) {
        moved = moved.length < calls.size() ? new long[calls.size()] : moved;
        Arrays.fill(moved, NOT_STARTED);
        wait.reset();
        int first = 0;
        while (first < calls.size()) {
            if (advanceAll(calls, first)) {
                wait.reset();
            } else {
                Call stuck = calls.get(first);
                wait.pause(stuck.peer(), stuck);
                if (wait.isLong()) {
                    wait.giveUp(steps.conflict(stuck));
                    wait.giveUp(calls.size() == 1 ? deadlock(stuck, moved[0]) : null);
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
        long pair = layout.pair(rank, call.peer());
        if (sent == NOT_STARTED) {
            SegmentLayout.set(pair + SIGNATURE, CallSignature.of(call));
            SegmentLayout.set(pair + COUNT, CallSignature.count(call));
            SegmentLayout.release(pair + POSTED, SegmentLayout.get(pair + POSTED) + 1);
            return 0;
        }
        if (sent == call.byteSize()) {
            return SegmentLayout.acquire(pair + ACCEPTED) == SegmentLayout.get(pair + POSTED) ? DONE : sent;
        }
        long written = SegmentLayout.get(pair + WRITTEN);
        long room = layout.ringBytes - (written - SegmentLayout.acquire(pair + READ));
        long length = run(written, Math.min(room, call.byteSize() - sent));
        if (length > 0) {
            SegmentLayout.copy(call.send() + sent, at(pair, written), length);
            SegmentLayout.release(pair + WRITTEN, written + length);
        }
        return sent + length;
    }

    private long receive(Call call, long received) {
        long pair = layout.pair(call.peer(), rank);
        if (received == NOT_STARTED) {
            return accept(call, pair) ? 0 : NOT_STARTED;
        }
        long read = SegmentLayout.get(pair + READ);
        long length = run(read, Math.min(SegmentLayout.acquire(pair + WRITTEN) - read, call.byteSize() - received));
        if (length > 0) {
            SegmentLayout.copy(at(pair, read), call.receive() + received, length);
            SegmentLayout.release(pair + READ, read + length);
        }
        return received + length == call.byteSize() ? DONE : received + length;
    }

    private boolean accept(Call call, long pair) {
        long posted = SegmentLayout.acquire(pair + POSTED);
        if (posted == SegmentLayout.get(pair + ACCEPTED)) {
            return false;
        }
        long signature = SegmentLayout.get(pair + SIGNATURE);
        long count = SegmentLayout.get(pair + COUNT);
        if (!CallSignature.sameType(signature, CallSignature.of(call)) || count != CallSignature.count(call)) {
            throw disagreement(call, signature, count);
        }
        SegmentLayout.release(pair + ACCEPTED, posted);
        return true;
    }

    /**
     * Finds two ranks that each only send to the other, or each only receive from it. A rank says which message it is
     * stuck on by that message's number, so what it said goes stale by itself.
     */
    private @Nullable RuntimeException deadlock(Call call, long movedSoFar) {
        long outward = layout.pair(rank, call.peer());
        long inward = layout.pair(call.peer(), rank);
        if (call.operation() == Operation.SEND) {
            SegmentLayout.release(outward + STUCK_SENDING, SegmentLayout.get(outward + POSTED));
            if (SegmentLayout.acquire(inward + STUCK_SENDING) > SegmentLayout.get(inward + ACCEPTED)) {
                return disagreement(call, SegmentLayout.get(inward + SIGNATURE), SegmentLayout.get(inward + COUNT));
            }
        } else if (movedSoFar == NOT_STARTED) {
            SegmentLayout.set(inward + AWAITED_SIGNATURE, CallSignature.of(call));
            SegmentLayout.set(inward + AWAITED_COUNT, CallSignature.count(call));
            SegmentLayout.release(inward + STUCK_RECEIVING, SegmentLayout.get(inward + ACCEPTED) + 1);
            if (SegmentLayout.acquire(outward + STUCK_RECEIVING) > SegmentLayout.get(outward + POSTED)) {
                return disagreement(
                        call,
                        SegmentLayout.get(outward + AWAITED_SIGNATURE),
                        SegmentLayout.get(outward + AWAITED_COUNT));
            }
        }
        return null;
    }

    private RuntimeException disagreement(Call call, long signature, long count) {
        return CallSignature.disagreement(
                rank, CallSignature.of(call), CallSignature.count(call), call.peer(), signature, count);
    }

    /** How much to copy at once: not past the ring's end, and so little that both ranks can copy at the same time. */
    private long run(long position, long available) {
        long toEnd = layout.ringBytes - (position & (layout.ringBytes - 1));
        return Math.min(available, Math.min(toEnd, layout.ringBytes / 2));
    }

    private long at(long pair, long position) {
        return pair + RING + (position & (layout.ringBytes - 1));
    }
}
