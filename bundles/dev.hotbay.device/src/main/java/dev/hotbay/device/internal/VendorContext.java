package dev.hotbay.device.internal;

import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.spi.Owned;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A device's vendor context, and the way to call its driver. The context opens on first use, since it takes device
 * memory, and is dropped once the driver has left and the last native object on it has been released.
 */
final class VendorContext {
    private static final Logger LOG = LoggerFactory.getLogger(VendorContext.class);

    /** A driver call on a context. */
    interface Call<T> {
        T on(Revision revision, long context);
    }

    final DriverLink link;

    private final String id;
    private final int ordinal;
    private final boolean accelerator;
    private final Background background;
    private final AtomicLong outstandingBytes = new AtomicLong();
    private volatile @Nullable Open open;
    private volatile @Nullable Fault fault;
    private volatile boolean gone;

    VendorContext(DriverLink link, String id, int ordinal, boolean accelerator, Background background) {
        this.accelerator = accelerator;
        this.background = background;
        this.link = link;
        this.id = id;
        this.ordinal = ordinal;
    }

    DeviceState state() {
        return gone ? DeviceState.GONE : fault != null ? DeviceState.LOST : DeviceState.READY;
    }

    /** Refuses new work. What queued work does in order to finish is not new. */
    void checkReady() {
        if (gone && !Holds.isInsideQueuedWork()) {
            throw link.gone();
        }
        checkNotLost();
    }

    void checkNotLost() {
        DeviceLostException lost = lost();
        if (lost != null) {
            throw lost;
        }
    }

    @Nullable
    DeviceLostException lost() {
        Fault cause = fault;
        if (cause == null) {
            return null;
        }
        String message = id + " is lost and refuses work. Close what you hold on it. " + cause.message;
        return cause.code.isPresent()
                ? new DeviceLostException(message, cause.code.getAsInt())
                : new DeviceLostException(message);
    }

    synchronized void markLost(RuntimeException cause) {
        if (fault == null) {
            // Not the exception itself, whose stack trace would keep the driver's classes loaded.
            fault = new Fault(
                    String.valueOf(cause.getMessage()),
                    cause instanceof HotbayException vendor ? vendor.code() : OptionalInt.empty());
            LOG.error("{} is lost: {}", id, cause.getMessage());
        }
    }

    void markGone() {
        gone = true;
    }

    long handle(Revision revision) {
        return open(revision).handle;
    }

    /** Whether the calling thread may not call the driver itself. The host's has no state that belongs to a thread. */
    boolean needsPlatformThread() {
        return accelerator && Thread.currentThread().isVirtual();
    }

    <T> T call(Call<T> call) {
        if (needsPlatformThread()) {
            return background.onPlatformThread(() -> call(call));
        }
        try (Revision revision = link.enter()) {
            return call.on(revision, handle(revision));
        } catch (DeviceLostException e) {
            markLost(e);
            throw e;
        }
    }

    void run(Operation operation, long stream, Work.Sort sort) {
        if (needsPlatformThread()) {
            background.runOnPlatformThread(() -> run(operation, stream, sort));
            return;
        }
        try (Revision revision = link.enter()) {
            operation.issue(revision, handle(revision), stream);
        } catch (DeviceLostException e) {
            if (sort == Work.Sort.DRIVER) { // Other code may be speaking of another device.
                markLost(e);
            }
            throw e;
        }
    }

    /** Makes a native object that holds the context. Its release never throws, and belongs on the reaper. */
    Owned create(long bytes, Call<Owned> factory) {
        return call((revision, context) -> {
            Lease hold = open(revision).lease.share();
            try {
                Owned made = factory.on(revision, context);
                outstandingBytes.addAndGet(bytes);
                return new Owned(made.handle(), () -> {
                    runRecorded(made.release());
                    outstandingBytes.addAndGet(-bytes);
                    hold.close();
                });
            } catch (RuntimeException | Error e) {
                hold.close();
                throw e;
            }
        });
    }

    /**
     * Waits for all work on the device, and says whether none can be running any more. The caller holds a native
     * object, so the context lives.
     */
    boolean synchronize() {
        Open context = open;
        if (context == null || fault != null) {
            return true;
        }
        try {
            context.synchronizer.run();
            return true;
        } catch (RuntimeException failed) {
            LOG.debug("Could not wait for {}", id, failed);
            return isBeyondWaiting();
        }
    }

    /** A recorded call cannot tell an error that sticks from one that passes, but the driver can. */
    private boolean isBeyondWaiting() {
        try {
            call((revision, context) -> revision.driver.freeMemory(context));
            return false;
        } catch (RuntimeException e) {
            return state() != DeviceState.READY;
        }
    }

    /** Lets a would-be successor try the handle, and throws if it cannot read it. */
    void probe(Revision successor) {
        Open context = open;
        if (context != null && fault == null) {
            successor.driver.freeMemory(context.handle);
        }
    }

    long outstandingBytes() {
        return outstandingBytes.get();
    }

    /** Gives up the driver's own hold. */
    void drop() {
        Open context = open;
        if (context != null) {
            context.lease.close();
        }
    }

    private Open open(Revision revision) {
        Open context = open;
        return context != null ? context : openOnce(revision);
    }

    private synchronized Open openOnce(Revision revision) {
        Open context = open;
        if (context == null) {
            Owned made = revision.driver.openContext(ordinal);
            Lease lease = Lease.of(() -> runRecorded(made.release()));
            context = new Open(made.handle(), revision.driver.synchronizer(made.handle()), lease);
            open = context;
        }
        return context;
    }

    private void runRecorded(Runnable call) {
        try {
            call.run();
        } catch (RuntimeException | LinkageError e) {
            if (fault == null) { // On a lost device every call fails, and that has been said.
                LOG.warn("A release on {} failed: {}", id, e.getMessage());
            }
        }
    }

    private record Open(long handle, Runnable synchronizer, Lease lease) {}

    private record Fault(String message, OptionalInt code) {}
}
