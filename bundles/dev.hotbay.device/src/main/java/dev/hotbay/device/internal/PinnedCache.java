package dev.hotbay.device.internal;

import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.internal.cache.CachePolicy;
import dev.hotbay.device.internal.cache.CachingAllocator;
import dev.hotbay.device.internal.cache.ExpandableSpace;
import dev.hotbay.device.spi.ExpandableSegments;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.PinnedCaches;
import dev.hotbay.pinned.PinnedPool;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One device's pinned pool, which the pinned bundle opens, configures and closes. */
final class PinnedCache implements PinnedCaches.Cache {
    private static final Logger LOG = LoggerFactory.getLogger(PinnedCache.class);

    final CachingAllocator allocator;

    private final DeviceCore device;
    private volatile @Nullable ExpandableSpace expandable;
    private volatile boolean closed;

    private PinnedCache(DeviceCore device) {
        this.device = device;
        allocator = new CachingAllocator(
                "pinned memory for " + device.id, "host", device, new CachePolicy(this::grow, 0, 0, Duration.ZERO));
    }

    static PinnedCache open(Device device, PinnedCaches.Policy policy) {
        PinnedCache pool = new PinnedCache(DeviceView.of(device).core);
        pool.configure(policy);
        pool.device.pinnedPool = pool;
        return pool;
    }

    boolean isExpandable() {
        return expandable != null;
    }

    @Override
    public synchronized void configure(PinnedCaches.Policy policy) {
        if (closed || device.context.state() == DeviceState.GONE) {
            return;
        }
        if (policy.expandable() != isExpandable()) {
            expandable = policy.expandable() ? reserveSpace() : null;
            allocator.setPolicy(allocator.policy().withoutCaching()); // Idle blocks are of the other sort.
        }
        allocator.setPolicy(new CachePolicy(this::grow, policy.maxBytes(), policy.maxBytes(), policy.maxWait()));
    }

    @Override
    public PinnedPool viewFor(Device owner) {
        DeviceView view = DeviceView.of(owner);
        if (view.core != device) {
            throw new IllegalArgumentException("This is the pool of " + device.id + ", not of " + owner + ".");
        }
        return new View(view);
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (device.pinnedPool == this) {
            device.pinnedPool = null;
        }
        allocator.setPolicy(allocator.policy().withoutCaching());
    }

    private Owned grow(long bytes) {
        ExpandableSpace space = expandable;
        return space != null ? space.allocate(bytes) : device.allocatePinned(bytes);
    }

    private @Nullable ExpandableSpace reserveSpace() {
        VendorContext vendor = device.context;
        try {
            long page = vendor.call((revision, context) -> segments(revision).granularity(context));
            return new ExpandableSpace(
                    page,
                    bytes -> vendor.create(
                            0, (revision, context) -> segments(revision).reserve(context, bytes)),
                    at -> vendor.create(
                            page, (revision, context) -> segments(revision).commit(context, at, page)),
                    device.reaper::later);
        } catch (HotbayException e) {
            LOG.warn(
                    "pin_memory_expandable_segments is ignored on {}, which uses separate blocks instead. {}",
                    device.id,
                    e.getMessage());
            return null;
        }
    }

    private static ExpandableSegments segments(Revision revision) {
        return revision.ability(ExpandableSegments.class);
    }

    private final class View implements PinnedPool {
        private final DeviceView view;

        View(DeviceView view) {
            this.view = view;
        }

        @Override
        public Device device() {
            return view;
        }

        @Override
        public BufferHandle acquire(long bytes) {
            checkOpen();
            return view.allocate(allocator, bytes);
        }

        @Override
        public Buffer acquire(long bytes, DeviceStream stream) {
            return StreamHandle.of(stream, device).keepIfCapturing(acquire(bytes));
        }

        @Override
        public Buffer register(Buffer memory) {
            checkOpen();
            device.context.checkReady();
            MemoryHandle host = MemoryHandle.of(memory);
            if (host.kind() != MemoryKind.HOST) {
                throw new IllegalArgumentException("Only ordinary host memory can be registered, not a " + host + ".");
            }
            Allocation pinned;
            try (Lease ready = host.leaseForHost()) {
                Runnable unlock = lock(host.address, host.byteSize);
                Lease held = ready.share();
                pinned = new Allocation.Registered(device, host, () -> {
                    unlock.run();
                    held.close();
                });
            }
            return new BufferHandle(view, pinned, Lease.of(pinned), host.address, host.byteSize, host.readOnly);
        }

        @Override
        public CacheStats stats() {
            return allocator.stats();
        }

        @Override
        public void emptyCache() {
            allocator.emptyCache();
        }

        @Override
        public void resetPeakStats() {
            allocator.resetPeakStats();
        }

        @Override
        public void resetAccumulatedStats() {
            allocator.resetAccumulatedStats();
        }

        private Runnable lock(long address, long bytes) {
            if (bytes == 0) {
                return () -> {};
            }
            device.reaper.awaitQueued(); // Vendors refuse a range whose last registration has yet to be undone.
            return device.context
                    .create(
                            0,
                            (revision, context) ->
                                    revision.ability(HostRegistration.class).register(context, address, bytes))
                    .release();
        }

        private void checkOpen() {
            if (closed) {
                throw new DriverGoneException("The pinned pool of " + device.id + " has stopped. "
                        + "Get the service again, or use Device.allocatePinned.");
            }
        }
    }
}
