package dev.hotbay.shared.transport;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.spi.TransportHandle;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Device;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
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
    private static final String FORMAT = "vendor-communicator/1";

    private final String vendor;
    private final TransportHandle shared;
    private final long handle;
    private final ReentrantLock lock;
    /** Null while the communicator is open; then the end of its abort, or done for a close. */
    private final AtomicReference<@Nullable CompletableFuture<?>> ending;

    /** Continues with what {@link #describe} made, in this revision or another. */
    public CommunicatorHandle(String vendor, TransportHandle shared) {
        this.vendor = vendor;
        this.shared = shared.requireFormat(FORMAT);
        this.handle = shared.<Long>get("communicator");
        this.lock = shared.get("lock");
        this.ending = shared.get("ending");
    }

    /** The state of a communicator that a library has just made on a device. */
    public static TransportHandle describe(NativeLibrary library, Device device, long communicator) {
        return new TransportHandle(
                FORMAT,
                Map.of(
                        "library",
                        library.name(),
                        "loaded",
                        library.handle(),
                        "device",
                        device,
                        "communicator",
                        communicator,
                        "lock",
                        new ReentrantLock(),
                        "ending",
                        new AtomicReference<>()));
    }

    /** The library that made a communicator, which need not be the one that the setting names now. */
    public static NativeLibrary libraryOf(TransportHandle shared, List<CFunction> required) {
        NativeLibrary library = NativeLibrary.loaded(
                        shared.requireFormat(FORMAT).get("library"))
                .filter(found -> found.handle() == shared.<Long>get("loaded"))
                .orElseThrow(() -> new CollectiveException(
                        "The name " + shared.get("library") + " no longer leads to the communicator's library."));
        library.missing(required.toArray(CFunction[]::new)).ifPresent(reason -> {
            throw new CollectiveException(reason);
        });
        return library;
    }

    /** The device that the communicator is on. */
    public Device device() {
        return shared.get("device");
    }

    /** For another revision, which then takes the same lock and sees the same abort. */
    public Optional<TransportHandle> handOver() {
        return Optional.of(shared);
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
        if (ending.get() != null) {
            throw new CollectiveException("The " + vendor + " communicator was aborted. Form a new one.");
        }
    }

    /** Frees the communicator on a thread of its own, as the vendor may first wait for graphs to be destroyed. */
    public void abort(LongConsumer free) {
        CompletableFuture<Boolean> abort = new CompletableFuture<>();
        if (ending.compareAndSet(null, abort)) {
            var _ = abort.completeAsync(
                    () -> {
                        freeWhenUnused(free);
                        return true;
                    },
                    task -> PlatformThreads.start("hotbay-abort-" + vendor, task));
        }
    }

    /** Frees the communicator on this thread, or waits a while for an abort to have done so. */
    public void close(LongConsumer free) {
        CompletableFuture<?> abort = ending.compareAndExchange(null, CompletableFuture.completedFuture(true));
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
