package dev.hotbay.device.internal.memory;

import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.internal.cache.CachePolicy;
import dev.hotbay.device.internal.cache.CachingAllocator;
import dev.hotbay.device.internal.cache.Quarantine;
import dev.hotbay.device.internal.cache.Upstream;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.spi.Owned;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** One device's caches. */
public final class DeviceMemory {
    private static final long STAGING_IDLE_BYTES = 64L << 20;
    private static final Duration SHORTAGE_WAIT = Duration.ofSeconds(1);

    private final VendorContext context;
    private final Upstream upstream;
    private final Quarantine quarantine;

    /** A pool that has been removed is here for as long as a buffer has one of its blocks. */
    private final Set<CachingAllocator> everyCache = Collections.newSetFromMap(new WeakHashMap<>());

    private final CachingAllocator own;
    private final CachingAllocator staging;
    private volatile @Nullable CachingAllocator pinnedPool;

    public DeviceMemory(VendorContext context, Upstream upstream, long maxIdleBytes) {
        this.context = context;
        this.upstream = upstream;
        quarantine = new Quarantine(context);
        MemoryKind kind = context.isHost() ? MemoryKind.HOST : MemoryKind.DEVICE;
        own = newCache(kind, ownPolicy(maxIdleBytes));
        staging = newPinnedCache(
                new CachePolicy(this::allocatePinned, Long.MAX_VALUE, STAGING_IDLE_BYTES, SHORTAGE_WAIT));
    }

    public VendorContext context() {
        return context;
    }

    public Quarantine quarantine() {
        return quarantine;
    }

    /** The device's own memory. */
    public CachingAllocator own() {
        return own;
    }

    /** Pinned memory for blocking copies. */
    public CachingAllocator staging() {
        return staging;
    }

    /** The pool where one is installed, else the staging cache. */
    public CachingAllocator pinned() {
        CachingAllocator pool = pinnedPool;
        return pool != null ? pool : staging;
    }

    public List<CachingAllocator> caches() {
        CachingAllocator pool = pinnedPool;
        return pool == null ? List.of(own, staging) : List.of(own, staging, pool);
    }

    public CachingAllocator newPinnedCache(CachePolicy policy) {
        return newCache(MemoryKind.PINNED, policy);
    }

    public synchronized long activeBlocks() {
        return everyCache.stream().mapToLong(CachingAllocator::activeBlocks).sum();
    }

    public void setPinnedPool(@Nullable CachingAllocator pool) {
        pinnedPool = pool;
    }

    public void setMaxIdleBytes(long bytes) {
        own.setPolicy(ownPolicy(bytes));
    }

    /** A segment of pinned memory, straight from the driver. */
    public Owned allocatePinned(long bytes) {
        return context.create(bytes, (revision, handle) -> revision.driver().allocatePinned(handle, bytes));
    }

    private synchronized CachingAllocator newCache(MemoryKind kind, CachePolicy policy) {
        CachingAllocator cache = new CachingAllocator(context, kind, upstream, quarantine, policy);
        everyCache.add(cache);
        return cache;
    }

    private CachePolicy ownPolicy(long maxIdleBytes) {
        return new CachePolicy(
                bytes -> context.create(
                        bytes, (revision, handle) -> revision.driver().allocate(handle, bytes)),
                Long.MAX_VALUE,
                maxIdleBytes,
                SHORTAGE_WAIT);
    }
}
