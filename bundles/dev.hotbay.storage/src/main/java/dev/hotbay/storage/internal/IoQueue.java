package dev.hotbay.storage.internal;

import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Bounds the transfers in flight, and lends them threads, which exist only while there is work. */
final class IoQueue implements ThreadFactory {
    private static final long IDLE_SECONDS = 10;

    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
    private final AtomicInteger threadNumbers = new AtomicInteger();
    private final ThreadPoolExecutor workers = new ThreadPoolExecutor(
            StorageSettings.MOST_THREADS,
            StorageSettings.MOST_THREADS,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            this);
    private volatile StorageSettings settings;
    private int inFlight;
    private boolean stopped;

    IoQueue(StorageSettings settings) {
        this.settings = settings;
        workers.allowCoreThreadTimeOut(true);
        configure(settings);
    }

    StorageSettings settings() {
        return settings;
    }

    synchronized void configure(StorageSettings settings) {
        this.settings = settings;
        workers.setCorePoolSize(settings.threads());
        notifyAll();
    }

    /** Takes a place, to be given back by {@link #leave()}. */
    synchronized void enter() {
        long start = System.nanoTime();
        while (!stopped && inFlight >= settings.queueDepth()) {
            long left = settings.queueTimeout().toNanos() - (System.nanoTime() - start);
            if (left <= 0) {
                throw new WaitTimeoutException("The storage queue stayed full, with " + inFlight + " transfers, for "
                        + settings.queueTimeout().toMillis()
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

    synchronized void leave() {
        inFlight--;
        notifyAll();
    }

    synchronized boolean isStopped() {
        return stopped;
    }

    synchronized void checkRunning() {
        if (stopped) {
            throw new DriverGoneException("The storage bundle has stopped. Start it, and open the file again.");
        }
    }

    /** Returns false once stopped. What is under way then finishes on the thread that has it. */
    boolean tryExecute(Runnable step) {
        try {
            workers.execute(step);
            return true;
        } catch (RejectedExecutionException e) {
            return false;
        }
    }

    /** Refuses new transfers, and gives those that are running some time to end. */
    void stop(Duration patience) {
        synchronized (this) {
            stopped = true;
            notifyAll();
        }
        workers.shutdown();
        long deadline = System.nanoTime() + patience.toNanos();
        try {
            for (Thread thread : threads) {
                TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public Thread newThread(Runnable worker) {
        threads.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
        var thread = new IoThread(worker, "hotbay-storage-" + threadNumbers.incrementAndGet());
        threads.add(thread);
        return thread;
    }
}
