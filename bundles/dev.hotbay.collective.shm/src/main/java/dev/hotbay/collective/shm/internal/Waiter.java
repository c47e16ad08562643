package dev.hotbay.collective.shm.internal;

import dev.hotbay.collective.spi.Call;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.shared.collective.Signature;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Passes the time between two looks at another rank: spins, then yields, then sleeps, and ends a hopeless wait. */
final class Waiter {
    /** A few microseconds, which are lost whenever the scheduler has put two ranks on one core. */
    private static final int SPINS_WITH_A_CORE_EACH = 256;

    /** A rank that sleeps may wake on its peer's core, and stay there. This outlasts the skew within a large call. */
    private static final long YIELD_NANOS_WITH_A_CORE_EACH = 50_000_000;

    private static final long CROWDED_YIELD_NANOS = 2_000_000;
    private static final long LONGEST_SLEEP_NANOS = 10_000_000;
    /** A sleep is this fraction of the wait so far, which bounds the delay that it adds. */
    private static final int SLEEP_DIVISOR = 32;

    private final Peers peers;
    private final int spins;
    private final long yieldNanos;
    private int looks;
    private long since;
    private @Nullable RuntimeException verdict;

    Waiter(Peers peers, int ranks) {
        this.peers = peers;
        boolean coreEach = ranks <= Runtime.getRuntime().availableProcessors();
        this.spins = coreEach ? SPINS_WITH_A_CORE_EACH : 0;
        this.yieldNanos = coreEach ? YIELD_NANOS_WITH_A_CORE_EACH : CROWDED_YIELD_NANOS;
    }

    /** Starts a new wait. */
    void reset() {
        looks = 0;
    }

    /** Whether the wait has gone on for long enough to look for its cause. */
    boolean isLong() {
        return looks > spins && System.nanoTime() - since > yieldNanos;
    }

    /**
     * Ends the wait at the next pause. The caller looks once more before that, as the rank may have done its part just
     * before it left.
     */
    void giveUp(@Nullable RuntimeException cause) {
        verdict = verdict == null ? cause : verdict;
    }

    void pause(int awaited, Call call) {
        if (looks < spins) {
            looks++;
            Thread.onSpinWait();
        } else {
            rest(awaited, call);
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding only helps a rank that shares this core; nothing depends on it.
    private void rest(int awaited, Call call) {
        if (looks == spins) {
            looks++;
            since = System.nanoTime();
            verdict = null;
        }
        if (verdict != null) {
            throw verdict;
        }
        long waited = System.nanoTime() - since;
        if (waited < yieldNanos) {
            Thread.yield();
            return;
        }
        verdict = peers.trouble(awaited);
        if (verdict == null && Thread.currentThread().isInterrupted()) {
            verdict = new WaitInterruptedException(
                    Signature.describe(call) + " was interrupted while it waited for rank " + awaited + ".");
        } else if (verdict == null && Duration.ofNanos(waited).compareTo(call.timeout()) > 0) {
            verdict = new WaitTimeoutException(Signature.describe(call) + " waited "
                    + call.timeout().toMillis() + " ms for rank " + awaited
                    + ". Check that it makes the matching call, or raise collective.timeout.");
        } else if (verdict == null) {
            LockSupport.parkNanos(Math.min(waited / SLEEP_DIVISOR, LONGEST_SLEEP_NANOS));
        }
    }
}
