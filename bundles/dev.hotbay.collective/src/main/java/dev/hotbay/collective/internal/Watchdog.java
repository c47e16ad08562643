package dev.hotbay.collective.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.core.WaitTimeoutException;
import java.time.Duration;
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

    private final Connection connection;
    private final String communicator;
    private final Queue<Watched> pending = new ConcurrentLinkedQueue<>();
    private final Thread thread;
    private volatile boolean idle;

    private record Watched(Completion end, Object what, Duration timeout) {}

    Watchdog(Connection connection, String communicator) {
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
        RuntimeException failure = connection.failure();
        if (failure == null && waited.compareTo(oldest.timeout()) > 0) {
            return new WaitTimeoutException(oldest.what() + " had not ended after "
                    + oldest.timeout().toMillis() + " ms, so the " + communicator + " was aborted. Check that all"
                    + " ranks are alive and make the same calls, or raise collective.timeout.");
        }
        return failure;
    }
}
