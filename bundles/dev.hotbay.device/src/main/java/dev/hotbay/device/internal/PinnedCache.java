package dev.hotbay.device.internal;

import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.internal.cache.CachePolicy;
import dev.hotbay.device.internal.cache.CachingAllocator;
import dev.hotbay.device.internal.cache.ExpandableSpace;
import dev.hotbay.device.internal.driver.Revision;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.driver.Waits;
import dev.hotbay.device.internal.memory.BufferHandle;
import dev.hotbay.device.internal.memory.MemoryHandle;
import dev.hotbay.device.internal.memory.RegisteredAllocation;
import dev.hotbay.device.spi.ExpandableSegments;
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

    private final DeviceCore device;
    private final VendorContext context;
    private final CachingAllocator allocator;
    private volatile @Nullable ExpandableSpace expandable;
    private volatile boolean closed;

    private PinnedCache(DeviceCore device) {
        this.device = device;
        context = device.context();
        allocator = device.memory().newPinnedCache(new CachePolicy(this::grow, 0, 0, Duration.ZERO));
    }

    static PinnedCache open(Device device, PinnedCaches.Policy policy) {
        PinnedCache pool = new PinnedCache(DeviceView.of(device).core());
        pool.configure(policy);
        pool.device.install(pool);
        return pool;
    }

    @Override
    public synchronized void configure(PinnedCaches.Policy policy) {
        if (closed || context.state() == DeviceState.GONE) {
            return;
        }
        if (policy.expandable() != isExpandable()) {
            expandable = policy.expandable() ? reserveSpace() : null;
            allocator.dropIdleSegments(); // They are of the other sort.
            context.reaper().awaitQueued(Waits.VENDOR_CALL);
        }
        allocator.setPolicy(new CachePolicy(this::grow, policy.maxBytes(), policy.maxBytes(), policy.maxWait()));
    }

    @Override
    public PinnedPool viewFor(Device owner) {
        DeviceView view = DeviceView.of(owner);
        if (view.core() != device) {
            throw new IllegalArgumentException("This is the pool of " + context.id() + ", not of " + owner + ".");
        }
        return new View(view);
    }

    @Override
    public synchronized void close() {
        closed = true;
        device.uninstall(this);
        allocator.setPolicy(allocator.policy().withoutCaching());
    }

    CachingAllocator allocator() {
        return allocator;
    }

    boolean isExpandable() {
        return expandable != null;
    }

    private Owned grow(long bytes) {
        ExpandableSpace space = expandable;
        return space != null ? space.allocate(bytes) : device.memory().allocatePinned(bytes);
    }

    private @Nullable ExpandableSpace reserveSpace() {
        try {
            long page = context.call((revision, handle) -> segments(revision).granularity(handle));
            return new ExpandableSpace(
                    page,
                    bytes -> context.create(
                            0, (revision, handle) -> segments(revision).reserve(handle, bytes)),
                    at -> context.create(
                            page, (revision, handle) -> segments(revision).commit(handle, at, page)),
                    context.reaper()::free);
        } catch (HotbayException e) {
            LOG.warn(
                    "pin_memory_expandable_segments is ignored on {}, which uses separate segments instead. {}",
                    context.id(),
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
            context.checkReady();
            return RegisteredAllocation.register(view, MemoryHandle.of(memory));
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

        private void checkOpen() {
            if (closed) {
                throw new DriverGoneException("The pinned pool of " + context.id() + " has stopped. "
                        + "Get the service again, or use Device.allocatePinned.");
            }
        }
    }
}
