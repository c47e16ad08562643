package dev.hotbay.device.internal.driver;

import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.PointerQueries;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A device as its driver knows it, and the way to call that driver. The vendor's context opens on first use, since it
 * takes device memory, and is dropped once the driver has left and the last native object on it has been released.
 *
 * <p>It is {@code READY} until a fault that sticks makes it {@code LOST}, or its driver's leaving makes it {@code GONE}.
 */
public final class VendorContext {
    private static final Logger LOG = LoggerFactory.getLogger(VendorContext.class);

    /** A driver call on a context. */
    public interface Query<T> {
        T on(Revision revision, long context);
    }

    private final DriverLink link;
    private final String id;
    private final int ordinal;
    private final DeviceInfo info;
    private final boolean host;
    private final DeviceThreads threads;
    private final Reaper reaper;
    private final DeviceCounters counters;
    private final AtomicLong outstandingBytes = new AtomicLong();
    private final LongAdder references = new LongAdder();
    private final AtomicReference<@Nullable Fault> fault = new AtomicReference<>();
    private volatile @Nullable Open open;
    private volatile boolean gone;

    VendorContext(DriverLink link, int ordinal, DeviceInfo info, DeviceThreads threads) {
        this.link = link;
        this.ordinal = ordinal;
        this.info = info;
        this.threads = threads;
        id = link.kind() + ":" + ordinal;
        host = info.memory().type() == DlDevice.CPU;
        reaper = new Reaper(threads);
        counters = new DeviceCounters(id);
    }

    public DriverLink link() {
        return link;
    }

    public String id() {
        return id;
    }

    public int ordinal() {
        return ordinal;
    }

    public DeviceInfo info() {
        return info;
    }

    /** Whether its memory is ordinary host memory. */
    public boolean isHost() {
        return host;
    }

    public DeviceThreads threads() {
        return threads;
    }

    public Reaper reaper() {
        return reaper;
    }

    public DeviceCounters counters() {
        return counters;
    }

    /** The count of live streams, events, graphs, and allocations that are no block of a cache. */
    public LongAdder references() {
        return references;
    }

    public long outstandingBytes() {
        return outstandingBytes.get();
    }

    public DeviceState state() {
        return gone ? DeviceState.GONE : fault.get() != null ? DeviceState.LOST : DeviceState.READY;
    }

    /** Refuses new work. What queued work does in order to finish is not new. */
    public void checkReady() {
        if (gone && RunningWork.current() == null) {
            throw link.gone();
        }
        checkNotLost();
    }

    public void checkNotLost() {
        DeviceLostException lost = lost();
        if (lost != null) {
            throw lost;
        }
    }

    public @Nullable DeviceLostException lost() {
        Fault cause = fault.get();
        if (cause == null) {
            return null;
        }
        String message = id + " is lost and refuses work. Close what you hold on it. " + cause.message;
        return cause.code.isPresent()
                ? new DeviceLostException(message, cause.code.getAsInt())
                : new DeviceLostException(message);
    }

    /** Tries a harmless call, and calls the device lost only if that fails too. */
    public void probe() {
        try {
            call((revision, context) -> revision.driver().freeMemory(context));
        } catch (RuntimeException e) {
            markLost(e);
        }
    }

    public long handle(Revision revision) {
        return open(revision).handle;
    }

    /** Whether the calling thread may call the driver itself. The host's has no state that belongs to a thread. */
    public boolean isCallableHere() {
        return host || PlatformThreads.isCurrent();
    }

    /** Calls the driver, on a platform thread where it needs one. */
    public <T> T call(Query<T> query) {
        if (!isCallableHere()) {
            return threads.driverCalls().call(() -> call(query));
        }
        try (Revision revision = link.enter()) {
            return query.on(revision, handle(revision));
        } catch (DeviceLostException e) {
            markLost(e);
            throw e;
        }
    }

    public void run(Operation operation, long stream) {
        call((revision, context) -> {
            operation.issue(revision, context, stream);
            return operation;
        });
    }

    /** Whether the driver says that an address is in this device's memory. It does not open the context. */
    public boolean ownsAddress(long address) {
        if (!isCallableHere()) {
            return threads.driverCalls().call(() -> ownsAddress(address));
        }
        try (Revision revision = link.enter()) {
            PointerQueries queries = revision.find(PointerQueries.class);
            return queries != null && queries.deviceOf(address).orElse(-1) == ordinal;
        } catch (DriverGoneException _) {
            return false;
        }
    }

    /** Runs an operation that has other libraries' code in it, which may block, or speak of another device's loss. */
    public void runForeign(Operation operation, long stream) {
        threads.workers().run(() -> {
            try (Revision revision = link.enter()) {
                operation.issue(revision, handle(revision), stream);
            }
        });
    }

    /** Makes a native object that holds the context. Its release never throws, and belongs on the reaper. */
    public Owned create(long bytes, Query<Owned> factory) {
        return call((revision, context) -> {
            NativeObject object = new NativeObject(bytes);
            try {
                object.hold = open(revision).lease.share();
                Owned made = factory.on(revision, context);
                object.release = made.release();
                outstandingBytes.addAndGet(bytes);
                return new Owned(made.handle(), object);
            } catch (RuntimeException | Error e) {
                reaper.later(object);
                throw e;
            }
        });
    }

    /**
     * Waits for all work on the device, other libraries' included, and says whether none can be running any more. It
     * does nothing during a capture of ours. The caller holds a native object, so the context lives.
     */
    public boolean synchronize() {
        Open context = open;
        if (context == null || fault.get() != null) {
            return true;
        }
        try {
            return threads.workers().call(() -> reaper.runUnlessPaused(context.synchronizer));
        } catch (RuntimeException failed) {
            LOG.debug("Could not wait for {}", id, failed);
            return isBeyondWaiting();
        }
    }

    /** Puts off every release that could break a capture on this device, until the result is closed. */
    public Lease pauseReleases() {
        List<Reaper> paused = new ArrayList<>();
        Lease resume = Lease.of(() -> paused.forEach(Reaper::resume));
        try {
            for (VendorContext affected : link.traits().capturesSpanDevices() ? link.contexts() : List.of(this)) {
                affected.reaper.pause();
                paused.add(affected.reaper);
            }
            return resume;
        } catch (RuntimeException | Error e) {
            resume.close();
            throw e;
        }
    }

    void markGone() {
        gone = true;
    }

    /** Lets a would-be successor try the handle, and throws if it cannot read it. */
    void tryHandleWith(Revision successor) {
        Open context = open;
        if (context != null && fault.get() == null) {
            successor.driver().freeMemory(context.handle);
        }
    }

    /** Gives up the driver's own hold. */
    void drop() {
        Open context = open;
        if (context != null) {
            reaper.later(context.lease::close);
        }
    }

    private void markLost(RuntimeException cause) {
        // Not the exception itself, whose stack trace would keep the driver's classes loaded.
        Fault noted = new Fault(
                String.valueOf(cause.getMessage()),
                cause instanceof HotbayException vendor ? vendor.code() : OptionalInt.empty());
        if (fault.compareAndSet(null, noted)) {
            LOG.error("{} is lost: {}", id, noted.message);
        }
    }

    /** A recorded call cannot tell an error that sticks from one that passes, but the driver can. */
    private boolean isBeyondWaiting() {
        try {
            call((revision, context) -> revision.driver().freeMemory(context));
            return false;
        } catch (RuntimeException e) {
            return state() != DeviceState.READY;
        }
    }

    private Open open(Revision revision) {
        Open context = open;
        return context != null ? context : openOnce(revision);
    }

    private synchronized Open openOnce(Revision revision) {
        Open context = open;
        if (context == null) {
            Owned made = revision.driver().openContext(ordinal);
            Lease lease = Lease.of(() -> runRecorded(made.release()));
            context = new Open(made.handle(), revision.driver().synchronizer(made.handle()), lease);
            open = context;
        }
        return context;
    }

    private void runRecorded(Runnable call) {
        try {
            call.run();
        } catch (RuntimeException | LinkageError e) {
            if (fault.get() == null) { // On a lost device every call fails, and that has been said.
                LOG.warn("A release on {} failed: {}", id, e.getMessage());
            }
        }
    }

    /** The release of what {@link #create} made. It exists first, so that a full heap cannot lose the object. */
    private final class NativeObject implements Runnable {
        private final long bytes;

        @Nullable
        Lease hold;

        @Nullable
        Runnable release;

        NativeObject(long bytes) {
            this.bytes = bytes;
        }

        @Override
        public void run() {
            if (release != null) {
                runRecorded(release);
                outstandingBytes.addAndGet(-bytes);
            }
            if (hold != null) {
                hold.close();
            }
        }
    }

    private record Open(long handle, Runnable synchronizer, Lease lease) {}

    private record Fault(String message, OptionalInt code) {}
}
