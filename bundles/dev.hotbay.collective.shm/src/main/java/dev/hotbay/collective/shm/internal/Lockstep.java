package dev.hotbay.collective.shm.internal;

import dev.hotbay.collective.spi.Call;
import dev.hotbay.shared.collective.CallSignature;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A barrier with a payload. In each step a rank fills its cache line or its slot, sets the line's flag to the step's
 * number, and waits for everybody else's flag; then it may read what they wrote.
 *
 * <p>Double buffering suffices: a rank that flags step n + 1 has finished reading step n, so once all have, that step's
 * memory can serve step n + 2. The flag also holds the call's signature, so ranks compare calls at no cost.
 */
final class Lockstep {
    /** What fits in the flag's own cache line, and so arrives with it. */
    static final int INLINE_BYTES = 48;

    private static final int COUNT = 8;
    private static final int INLINE = 16;
    private static final long SIGNATURE_MASK = 0xFFFF_FFFFL;

    private final SegmentLayout layout;
    private final PeerWait wait;
    private final int rank;
    /** The number of the step just taken. It is the handle's; the order of calls makes plain access safe. */
    private final AtomicInteger step;

    private long signature;
    private long count;

    Lockstep(SegmentLayout layout, PeerWait wait, int rank, AtomicInteger step) {
        this.step = step;
        this.layout = layout;
        this.wait = wait;
        this.rank = rank;
    }

    /** Says which call the next steps belong to. */
    void begin(long callSignature, long callCount) {
        signature = callSignature;
        count = callCount;
    }

    /** Where to write a few bytes for the next step. */
    long nextInline() {
        return layout.line(rank, step.getPlain() + 1) + INLINE;
    }

    /** Where to write for the next step. */
    long nextSlot() {
        return layout.slot(rank, step.getPlain() + 1);
    }

    /** The few bytes that a rank wrote for the step just taken. */
    long inline(int peer) {
        return layout.line(peer, step.getPlain()) + INLINE;
    }

    /** What a rank wrote for the step just taken. */
    long slot(int peer) {
        return layout.slot(peer, step.getPlain());
    }

    /** Where to write a small message for the next step. */
    long nextMailbox() {
        return layout.mailbox(rank, step.getPlain() + 1);
    }

    /** The small message that a rank wrote for the step just taken. */
    long mailbox(int peer) {
        return layout.mailbox(peer, step.getPlain());
    }

    void take(Call call) {
        int next = step.getPlain() + 1;
        step.setPlain(next);
        long flag = (long) next << Integer.SIZE | signature;
        long own = layout.line(rank, next);
        SegmentLayout.set(own + COUNT, count);
        SegmentLayout.release(own, flag);
        if (layout.rotates) {
            // Nobody reads the next step's line yet. Writing it takes it from their caches while this rank waits.
            SegmentLayout.release(layout.line(rank, next + 1) + COUNT, 0);
        }
        for (int peer = 0; peer < layout.ranks; peer++) {
            if (peer != rank) {
                long line = layout.line(peer, next);
                long theirs = SegmentLayout.acquire(line);
                wait.reset();
                while (stepOf(theirs) != next) {
                    wait.pause(peer, call);
                    theirs = SegmentLayout.acquire(line);
                }
                if (theirs != flag || SegmentLayout.get(line + COUNT) != count) {
                    throw disagreement(signature, count, peer, line);
                }
            }
        }
    }

    /** The error for a send or receive whose peer has entered a collective instead, if it has. */
    @Nullable
    RuntimeException conflict(Call transfer) {
        long line = layout.line(transfer.peer(), step.getPlain() + 1);
        return stepOf(SegmentLayout.acquire(line)) == step.getPlain() + 1
                ? disagreement(CallSignature.of(transfer), CallSignature.count(transfer), transfer.peer(), line)
                : null;
    }

    private RuntimeException disagreement(long ownSignature, long ownCount, int peer, long line) {
        return CallSignature.disagreement(
                rank,
                ownSignature,
                ownCount,
                peer,
                SegmentLayout.get(line) & SIGNATURE_MASK,
                SegmentLayout.get(line + COUNT));
    }

    private static int stepOf(long flag) {
        return (int) (flag >>> Integer.SIZE);
    }
}
