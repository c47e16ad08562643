package dev.hotbay.collective.shm.internal;

import static dev.hotbay.ffm.NativeMemory.ALL;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.core.WaitTimeoutException;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** Tells the other ranks when this one fails or leaves, and finds out when they have, or have died. */
final class PeerStatus {
    private static final long RUNNING = 0;
    private static final long CLOSED = 1;
    private static final long FAILED = 2;
    private static final long TIMED_OUT = 3;
    private static final int LOST_RANK = 8;
    private static final int MESSAGE = 16;
    private static final int MESSAGE_CHARACTERS = (SegmentLayout.STATUS_BYTES - MESSAGE - 1) / 3;
    private static final String REMEDY = " Close this communicator; the remaining ranks can form a new one.";

    private final SegmentLayout layout;
    private final SharedFile file;
    private final int rank;
    private final Object publishing;

    /** @param publishing the handle's lock on this rank's status */
    PeerStatus(SegmentLayout layout, SharedFile file, int rank, Object publishing) {
        this.layout = layout;
        this.file = file;
        this.rank = rank;
        this.publishing = publishing;
    }

    /** Publishes the first failure. One that came from another rank is there for all to see already. */
    void publish(Throwable failure) {
        long status = layout.status(rank);
        synchronized (publishing) {
            if (SegmentLayout.acquire(status) == RUNNING && failure() == null) {
                String message = String.valueOf(failure.getMessage());
                ALL.setString(status + MESSAGE, message.substring(0, Math.min(message.length(), MESSAGE_CHARACTERS)));
                SegmentLayout.set(
                        status + LOST_RANK,
                        failure instanceof CollectiveException e ? e.lostRank().orElse(-1) : -1);
                SegmentLayout.release(status, failure instanceof WaitTimeoutException ? TIMED_OUT : FAILED);
                // The caller is about to get its memory back, which a slow rank may still be reading.
                VarHandle.fullFence();
            }
        }
    }

    void leave() {
        synchronized (publishing) {
            if (SegmentLayout.acquire(layout.status(rank)) == RUNNING) {
                SegmentLayout.release(layout.status(rank), CLOSED);
            }
        }
    }

    /** The failure that any rank has published, this one included. */
    @Nullable
    RuntimeException failure() {
        for (int peer = 0; peer < layout.ranks; peer++) {
            long status = layout.status(peer);
            long state = SegmentLayout.acquire(status);
            if (state >= FAILED) {
                String message = "Rank " + peer + " gave up. " + ALL.getString(status + MESSAGE);
                int lost = (int) SegmentLayout.get(status + LOST_RANK);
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
    RuntimeException diagnose(int awaited) {
        for (int peer = 0; peer < layout.ranks; peer++) {
            // In this order, since a rank says that it leaves before it lets go of its lock.
            if (peer != rank && !file.isAlive(peer) && SegmentLayout.acquire(layout.status(peer)) == RUNNING) {
                return CollectiveException.lostRank(peer, "The process of rank " + peer + " died." + REMEDY);
            }
        }
        boolean left = SegmentLayout.acquire(layout.status(awaited)) == CLOSED;
        RuntimeException failure = failure();
        if (failure == null && left) {
            return CollectiveException.lostRank(
                    awaited, "Rank " + rank + " waits for rank " + awaited + ", which has closed its end." + REMEDY);
        }
        return failure;
    }
}
