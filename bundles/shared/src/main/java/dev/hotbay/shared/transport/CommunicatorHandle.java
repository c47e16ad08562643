package dev.hotbay.shared.transport;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A vendor's communicator, which one thread at a time may use, and any may abort. An abort frees it, so that waits for
 * the thread that is using it, and later ones are refused.
 *
 * <p>Even polling needs the lock: {@code ncclCommGetAsyncError}, which every other NCCL call makes too, joins and frees
 * the communicator's group job with no lock of its own.
 */
public final class CommunicatorHandle {
    private static final Logger LOG = LoggerFactory.getLogger(CommunicatorHandle.class);
    private static final Duration ABORT_TIMEOUT = Duration.ofSeconds(10);

    private final String vendor;
    private final long handle;
    private final ReentrantLock lock = new ReentrantLock();
    private volatile boolean ended;
    private @Nullable CompletableFuture<?> aborting;

    /** Takes over a vendor's handle. */
    public CommunicatorHandle(String vendor, long handle) {
        this.vendor = vendor;
        this.handle = handle;
    }

    /** Makes a series of native calls on the communicator. One that polls calls {@link #requireOpen} each time. */
    public void use(LongConsumer calls) {
        // An abort may keep the lock for long, so this does not queue for it.
        for (long start = System.nanoTime(); !useIfIdle(calls); ) {
            Backoff.SLEEPING.pause(System.nanoTime() - start);
        }
    }

    /** As {@link #use}, unless another thread is using the communicator; returns whether it made the calls. */
    public boolean useIfIdle(LongConsumer calls) {
        requireOpen();
        if (!lock.tryLock()) {
            return false;
        }
        try {
            requireOpen();
            calls.accept(handle);
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** Throws once an abort has been asked for. */
    public void requireOpen() {
        if (ended) {
            throw new CollectiveException("The " + vendor + " communicator was aborted. Form a new one.");
        }
    }

    /** Frees the communicator on a thread of its own, as the vendor may first wait for graphs to be destroyed. */
    public synchronized void abort(LongConsumer free) {
        if (!ended) {
            ended = true;
            aborting = CompletableFuture.runAsync(
                    () -> freeWhenUnused(free), task -> PlatformThreads.start("hotbay-abort-" + vendor, task));
        }
    }

    /** Frees the communicator on this thread, or waits a while for an abort to have done so. */
    public void close(LongConsumer free) {
        CompletableFuture<?> abort;
        synchronized (this) {
            ended = true;
            abort = aborting;
        }
        if (abort == null) {
            freeWhenUnused(free);
            return;
        }
        try {
            PollingWait.resultOf("Aborting the " + vendor + " communicator", ABORT_TIMEOUT, abort);
        } catch (HotbayException unfinished) {
            LOG.warn("{} It is left to finish by itself.", unfinished.getMessage());
        }
    }

    private void freeWhenUnused(LongConsumer free) {
        lock.lock();
        try {
            free.accept(handle);
        } catch (HotbayException failure) {
            LOG.warn("{}", failure.getMessage());
        } finally {
            lock.unlock();
        }
    }
}
