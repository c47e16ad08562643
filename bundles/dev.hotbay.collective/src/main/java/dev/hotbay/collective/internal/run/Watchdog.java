package dev.hotbay.collective.internal.run;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.internal.bootstrap.PeerMonitor;
import dev.hotbay.core.Completion;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Aborts a vendor's transport when queued work is late, or the vendor or another rank reports a failure, since such work
 * would otherwise stay on its stream for ever. A call's time runs from the end of the call before it.
 */
public final class Watchdog {
    private static final long PERIOD_NANOS = 10_000_000;
    private static final long PEER_CHECK_NANOS = 200_000_000;

    private final Connection connection;
    private final PeerMonitor peers;
    private final String communicator;
    private final String recovery;
    private final Queue<Watched> pending = new ConcurrentLinkedQueue<>();
    private final Thread thread;
    private volatile boolean idle;
    private volatile @Nullable Object launch;

    // Confined to the watchdog's thread.
    private long lastPeerCheck = System.nanoTime();
    private @Nullable Object pendingAtDeparture;
    private OptionalInt firstToEnd = OptionalInt.empty();

    private record Watched(Completion end, Object what, Duration timeout) {}

    /**
     * Starts a thread, which ends with the connection.
     *
     * @param recovery what to do after a rank's death, in a sentence
     */
    public Watchdog(Connection connection, PeerMonitor peers, String communicator, String recovery) {
        this.connection = connection;
        this.peers = peers;
        this.communicator = communicator;
        this.recovery = recovery;
        this.thread = PlatformThreads.start("hotbay-collective-watchdog", this::run);
        var _ = connection.ended().thenRun(() -> LockSupport.unpark(thread));
    }

    /** Times queued work, which {@code what} names in an error. */
    public void watch(Completion end, Object what, Duration timeout) {
        pending.add(new Watched(end, what, timeout));
        if (idle) {
            LockSupport.unpark(thread);
        }
    }

    /** Says which calls are being handed to the vendor, which may wait there to connect; null once that has ended. */
    void launching(@Nullable Object calls) {
        launch = calls;
        if (calls != null && idle) {
            LockSupport.unpark(thread);
        }
    }

    private void run() {
        long since = System.nanoTime();
        RuntimeException failure = null;
        while (failure == null && !connection.ended().isDone()) {
            Watched oldest = pending.peek();
            Object launching = launch;
            try {
                if (oldest == null && launching != null) {
                    failure = isPeerCheckDue() ? checkPeers(launching) : null;
                    LockSupport.parkNanos(failure == null ? PERIOD_NANOS : 0);
                    since = System.nanoTime();
                } else if (oldest == null) {
                    sleepUntilWork();
                    since = System.nanoTime();
                } else if (oldest.end().isDone()) {
                    connection.failWith(pending.remove().end());
                    since = System.nanoTime();
                } else {
                    failure = examine(oldest, Duration.ofNanos(System.nanoTime() - since));
                    LockSupport.parkNanos(failure == null ? PERIOD_NANOS : 0);
                }
            } catch (RuntimeException e) {
                failure = e;
            }
        }
        if (failure != null) {
            connection.fail(failure);
        }
    }

    private void sleepUntilWork() {
        idle = true;
        if (pending.isEmpty() && launch == null && !connection.ended().isDone()) {
            LockSupport.park();
        }
        idle = false;
    }

    private @Nullable RuntimeException examine(Watched oldest, Duration waited) {
        boolean late = waited.compareTo(oldest.timeout()) > 0;
        RuntimeException failure = connection.failure();
        if (failure == null && (late || isPeerCheckDue())) {
            failure = checkPeers(oldest);
        }
        return failure == null && late ? timedOut(oldest) : failure;
    }

    private boolean isPeerCheckDue() {
        return System.nanoTime() - lastPeerCheck > PEER_CHECK_NANOS;
    }

    @SuppressWarnings("ReferenceEquality") // Equal calls may follow each other.
    private @Nullable RuntimeException checkPeers(Object work) {
        lastPeerCheck = System.nanoTime();
        // Not only at the time-out, by when other survivors may have given up and ended too.
        firstToEnd = firstToEnd.isPresent() ? firstToEnd : peers.endedRank();
        RuntimeException failure = peers.publishedFailure();
        if (failure != null || connection.isDeparting()) {
            return failure;
        }
        // A rank leaves after its accepted calls, so work that it had a part in gets until the next check to end.
        RuntimeException departure = peers.publishedDeparture();
        boolean stuck = pendingAtDeparture == work;
        pendingAtDeparture = departure == null ? null : work;
        return stuck ? departure : null;
    }

    private RuntimeException timedOut(Watched oldest) {
        String aborted = oldest.what() + " had not ended after "
                + oldest.timeout().toMillis() + " ms, so the " + communicator + " was aborted.";
        if (firstToEnd.isPresent()) {
            int lost = firstToEnd.getAsInt();
            return CollectiveException.lostRank(
                    lost, aborted + " The process of rank " + lost + " has ended. " + recovery);
        }
        return new WaitTimeoutException(
                aborted + " Check that all ranks are alive and make the same calls, or raise collective.timeout.");
    }
}
