package dev.hotbay.storage.internal.transfer;

import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.shared.concurrent.PlatformThreads;
import dev.hotbay.storage.internal.posix.AlignedBuffer;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Bounds the transfers in flight, and lends them threads, which exist only while there is work. */
public final class IoQueue {
    public static final int MAX_THREADS = 256;

    private static final long IDLE_SECONDS = 10;

    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
    private final AtomicInteger threadNumbers = new AtomicInteger();
    private final ThreadPoolExecutor workers = new ThreadPoolExecutor(
            MAX_THREADS, MAX_THREADS, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), this::newThread);
    private volatile Limits limits;
    private int inFlight;
    private boolean stopped;

    /** The settings that shape the queue. */
    public record Limits(int threads, long chunkBytes, int queueDepth, Duration queueTimeout) {}

    public IoQueue(Limits limits) {
        this.limits = limits;
        workers.allowCoreThreadTimeOut(true);
        configure(limits);
    }

    Limits limits() {
        return limits;
    }

    public synchronized void configure(Limits limits) {
        this.limits = limits;
        workers.setCorePoolSize(limits.threads());
        notifyAll();
    }

    /** Takes a place, to be given back by {@link #leave()}. */
    public synchronized void enter() {
        long start = System.nanoTime();
        while (!stopped && inFlight >= limits.queueDepth()) {
            long left = limits.queueTimeout().toNanos() - (System.nanoTime() - start);
            if (left <= 0) {
                throw new WaitTimeoutException("The storage queue stayed full, with " + inFlight + " transfers, for "
                        + limits.queueTimeout().toMillis()
                        + " ms. Wait for some of them, or raise storage.queue_depth.");
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new WaitInterruptedException("Interrupted while waiting for room in the storage queue.");
            }
        }
        checkRunning();
        inFlight++;
    }

    public synchronized void leave() {
        inFlight--;
        notifyAll();
    }

    /** How many transfers are queued or running. */
    synchronized int depth() {
        return inFlight;
    }

    public synchronized boolean isStopped() {
        return stopped;
    }

    public synchronized void checkRunning() {
        if (stopped) {
            throw new DriverGoneException("The storage bundle has stopped. Start it, and open the file again.");
        }
    }

    /** Returns false once stopped, or if no thread can be had. The caller then runs the step itself. */
    boolean tryExecute(Runnable step) {
        // An executor that fails to start a thread may have queued the step all the same.
        var claimed = new AtomicBoolean();
        try {
            workers.execute(() -> {
                if (claimed.compareAndSet(false, true)) {
                    step.run();
                }
            });
            return true;
        } catch (RejectedExecutionException | OutOfMemoryError e) {
            return !claimed.compareAndSet(false, true);
        }
    }

    /** Refuses new transfers, and gives those that are running some time to end. */
    public void stop(Duration timeout) {
        synchronized (this) {
            stopped = true;
            notifyAll();
        }
        workers.shutdown();
        long deadline = System.nanoTime() + timeout.toNanos();
        try {
            for (Thread thread : threads) {
                TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private Thread newThread(Runnable worker) {
        threads.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
        Thread thread = PlatformThreads.factory("hotbay-storage-" + threadNumbers.incrementAndGet())
                .newThread(() -> AlignedBuffer.provideTo(worker));
        threads.add(thread);
        return thread;
    }
}
