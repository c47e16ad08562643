package dev.hotbay.collective.shm.internal;

import dev.hotbay.collective.spi.Call;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.shared.collective.CallSignature;
import dev.hotbay.shared.concurrent.Backoff;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One rank's wait for another: pauses between polls, and ends a wait that cannot succeed. Spinning reads no clock. */
final class PeerWait {
    /** A few microseconds, which are lost whenever the scheduler has put two ranks on one core. */
    private static final int SPINS_WITH_A_CORE_EACH = 256;

    /** A rank that sleeps may wake on its peer's core, and stay there. 50 ms outlast the skew within a large call. */
    private static final Backoff WITH_A_CORE_EACH = new Backoff(0, 50_000_000, 10_000_000);

    private static final Backoff OVERSUBSCRIBED = new Backoff(0, 2_000_000, 10_000_000);

    private final PeerStatus peers;
    private final int spins;
    private final Backoff backoff;
    private int polls;
    private long since;
    private @Nullable RuntimeException failure;

    PeerWait(PeerStatus peers, int ranks) {
        this.peers = peers;
        boolean coreEach = ranks <= Runtime.getRuntime().availableProcessors();
        this.spins = coreEach ? SPINS_WITH_A_CORE_EACH : 0;
        this.backoff = coreEach ? WITH_A_CORE_EACH : OVERSUBSCRIBED;
    }

    /** Starts a new wait. */
    void reset() {
        polls = 0;
    }

    /** Whether the wait has gone on for long enough to look for its cause. */
    boolean isLong() {
        return polls > spins && System.nanoTime() - since > backoff.yieldNanos();
    }

    /**
     * Ends the wait at the next pause. The caller polls once more before that, as the rank may have done its part just
     * before it left.
     */
    void giveUp(@Nullable RuntimeException cause) {
        failure = failure == null ? cause : failure;
    }

    void pause(int awaited, Call call) {
        if (polls < spins) {
            polls++;
            Thread.onSpinWait();
        } else {
            backOff(awaited, call);
        }
    }

    private void backOff(int awaited, Call call) {
        if (polls == spins) {
            polls++;
            since = System.nanoTime();
            failure = null;
        }
        if (failure != null) {
            throw failure;
        }
        long waited = System.nanoTime() - since;
        if (waited >= backoff.yieldNanos()) {
            failure = findFailure(awaited, call, waited);
        }
        if (failure == null) {
            backoff.pause(waited);
        }
    }

    private @Nullable RuntimeException findFailure(int awaited, Call call, long waitedNanos) {
        RuntimeException peerFailure = peers.diagnose(awaited);
        if (peerFailure != null) {
            return peerFailure;
        }
        if (Thread.currentThread().isInterrupted()) {
            return new WaitInterruptedException(
                    CallSignature.describe(call) + " was interrupted while it waited for rank " + awaited + ".");
        }
        if (Duration.ofNanos(waitedNanos).compareTo(call.timeout()) > 0) {
            return new WaitTimeoutException(CallSignature.describe(call) + " waited "
                    + call.timeout().toMillis() + " ms for rank " + awaited
                    + ". Check that it makes the matching call, or raise collective.timeout.");
        }
        return null;
    }
}
