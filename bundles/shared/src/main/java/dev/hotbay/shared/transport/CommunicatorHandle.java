package dev.hotbay.shared.transport;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.core.HotbayException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.LongConsumer;
import java.util.function.LongToIntFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A vendor's communicator, which one thread may abort while others use it. An abort frees it, so that waits for the
 * calls in progress, and later ones are refused.
 */
public final class CommunicatorHandle {
    private static final Logger LOG = LoggerFactory.getLogger(CommunicatorHandle.class);
    private static final Duration ABORTING = Duration.ofSeconds(10);

    private final String vendor;
    private final long handle;
    private final ReentrantReadWriteLock uses = new ReentrantReadWriteLock();
    private volatile boolean ended;
    private @Nullable CompletableFuture<?> aborting;

    /** Takes over a vendor's handle. */
    public CommunicatorHandle(String vendor, long handle) {
        this.vendor = vendor;
        this.handle = handle;
    }

    /** Makes native calls on the communicator, which stays allocated meanwhile, and returns their code. */
    public int use(LongToIntFunction calls) {
        if (ended || !uses.readLock().tryLock()) {
            throw aborted();
        }
        try {
            if (ended) {
                throw aborted();
            }
            return calls.applyAsInt(handle);
        } finally {
            uses.readLock().unlock();
        }
    }

    /** Frees the communicator on a thread of its own, as the vendor may first wait for graphs to be destroyed. */
    public synchronized void abort(LongConsumer free) {
        if (!ended) {
            ended = true;
            aborting = Detached.start("hotbay-abort-" + vendor, () -> freeWhenUnused(free));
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
            Detached.await("Aborting the " + vendor + " communicator", ABORTING, abort);
        } catch (HotbayException unfinished) {
            LOG.warn("{} It is left to finish by itself.", unfinished.getMessage());
        }
    }

    private boolean freeWhenUnused(LongConsumer free) {
        uses.writeLock().lock();
        try {
            free.accept(handle);
            return true;
        } catch (HotbayException failure) {
            LOG.warn("{}", failure.getMessage());
            return false;
        } finally {
            uses.writeLock().unlock();
        }
    }

    private CollectiveException aborted() {
        return new CollectiveException("The " + vendor + " communicator was aborted. Form a new one.");
    }
}
