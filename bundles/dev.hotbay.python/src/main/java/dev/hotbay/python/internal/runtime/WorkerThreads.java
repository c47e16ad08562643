package dev.hotbay.python.internal.runtime;

import dev.hotbay.python.internal.capi.Py;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * The threads on which Java enters Python. No other thread of the application ever waits for the interpreter lock: it
 * may be virtual, have a small stack, or be what the lock's holder is waiting for.
 */
public final class WorkerThreads implements Executor, AutoCloseable {
    private static final long IDLE_SECONDS = 10;
    private static final long DELETER_WAIT_MILLIS = 250;

    private final ThreadPoolExecutor pool = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Interpreter.threads("hotbay-python"));

    /** One thread, so that a busy interpreter does not collect a thread for each waiting deleter. */
    private final ThreadPoolExecutor deleters = new ThreadPoolExecutor(
            0,
            1,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Interpreter.threads("hotbay-python-deleter"));

    private volatile Future<?> overdue = CompletableFuture.completedFuture(null);

    @Override
    public void execute(Runnable task) {
        pool.execute(task);
    }

    /**
     * Runs a Python producer's deleter with the interpreter lock, or never once Python is being finalised. One of
     * Python's threads runs it itself. Any other waits a moment, and then leaves the deleter to run later.
     */
    public void delete(Runnable deleter) {
        if (Interpreter.isPythonThread()) {
            Interpreter.enter(() -> Py.keepingError(deleter));
            return;
        }
        CompletableFuture<Void> done = CompletableFuture.runAsync(() -> Interpreter.enter(deleter), deleters);
        try {
            // While an earlier one is still waiting, this one has no hope.
            done.get(overdue.isDone() ? DELETER_WAIT_MILLIS : 0, TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            overdue = done;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException e) {
            throw new IllegalStateException("A Python producer's deleter failed.", e);
        }
    }

    /** Ends the idle threads. Imports outlive the session, so each later deleter still gets a thread for a moment. */
    @Override
    public void close() {
        pool.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
        deleters.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
    }
}
