package dev.hotbay.collective.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.core.Completion;
import dev.hotbay.core.WaitTimeoutException;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Aborts a vendor's transport when queued work is late or the vendor reports an error, since such work would otherwise
 * stay on its stream for ever. A call's time runs from the end of the call before it.
 */
final class Watchdog {
    private static final long POLL_NANOS = 10_000_000;
    private static final long ROLL_CALL_NANOS = 200_000_000;

    private final Connection connection;
    private final Neighbours neighbours;
    private final String communicator;
    private final Queue<Watched> pending = new ConcurrentLinkedQueue<>();
    private final Thread thread;
    private volatile boolean idle;
    private long lastRollCall = System.nanoTime();
    private OptionalInt firstToEnd = OptionalInt.empty();

    private record Watched(Completion end, Object what, Duration timeout) {}

    Watchdog(Connection connection, Neighbours neighbours, String communicator) {
        this.neighbours = neighbours;
        this.connection = connection;
        this.communicator = communicator;
        this.thread = Thread.ofPlatform()
                .name("hotbay-collective-watchdog")
                .daemon()
                .inheritInheritableThreadLocals(false)
                .unstarted(this::run);
        thread.setContextClassLoader(null);
        thread.start();
        var _ = connection.ended().thenRun(() -> LockSupport.unpark(thread));
    }

    void watch(Completion end, Object what, Duration timeout) {
        pending.add(new Watched(end, what, timeout));
        if (idle) {
            LockSupport.unpark(thread);
        }
    }

    private void run() {
        long since = System.nanoTime();
        RuntimeException failure = null;
        while (failure == null && !connection.ended().isDone()) {
            Watched oldest = pending.peek();
            try {
                if (oldest == null) {
                    sleepUntilWork();
                    since = System.nanoTime();
                } else if (oldest.end().isDone()) {
                    pending.remove();
                    oldest.end().await();
                    since = System.nanoTime();
                } else {
                    failure = examine(oldest, Duration.ofNanos(System.nanoTime() - since));
                    LockSupport.parkNanos(failure == null ? POLL_NANOS : 0);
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
        if (pending.isEmpty() && !connection.ended().isDone()) {
            LockSupport.park();
        }
        idle = false;
    }

    private @Nullable RuntimeException examine(Watched oldest, Duration waited) {
        boolean late = waited.compareTo(oldest.timeout()) > 0;
        // Not only at the time-out, by when other survivors may have given up and ended too.
        if (firstToEnd.isEmpty() && (late || System.nanoTime() - lastRollCall > ROLL_CALL_NANOS)) {
            firstToEnd = neighbours.ended();
            lastRollCall = System.nanoTime();
        }
        RuntimeException failure = connection.failure();
        return failure == null && late ? lateness(oldest) : failure;
    }

    private RuntimeException lateness(Watched oldest) {
        String aborted = oldest.what() + " had not ended after "
                + oldest.timeout().toMillis() + " ms, so the " + communicator + " was aborted.";
        if (firstToEnd.isPresent()) {
            int lost = firstToEnd.getAsInt();
            return CollectiveException.lostRank(
                    lost,
                    aborted + " The process of rank " + lost
                            + " has ended. Close this communicator; the remaining ranks can form a new one.");
        }
        return new WaitTimeoutException(
                aborted + " Check that all ranks are alive and make the same calls, or raise collective.timeout.");
    }
}
