package dev.hotbay.device.internal.cache;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.MemoryCache;
import dev.hotbay.device.internal.cache.Ledger.Figure;
import dev.hotbay.device.spi.Owned;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Hands out blocks of rounded sizes and keeps them for reuse. Leases decide when a block comes back. */
public final class CachingAllocator implements MemoryCache {
    private static final long PAUSE_NANOS = 200_000;
    /** However short the wait for blocks in flight, a request has this long to give back idle ones. */
    private static final long GIVE_BACK_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final String CAPTURE_KEEPS_BLOCKS = ", and an open capture keeps idle blocks from being freed";

    private final String name;
    private final String side;
    private final Upstream upstream;
    private final IdleBlocks idle = new IdleBlocks();
    private final Ledger active = new Ledger();
    private final Ledger held = new Ledger();
    private final Timing allocTime = new Timing();
    private final Timing freeTime = new Timing();

    private volatile CachePolicy policy;
    /** Bytes that count against the cap: from before the driver allocates them until after it has freed them. */
    private volatile long reserved;

    private volatile long growths;
    private long freeing;

    /**
     * Makes an empty cache.
     *
     * @param name as in "512 bytes of pinned memory for cuda:0"
     * @param side "host" or "device", as the names of the figures have it
     */
    public CachingAllocator(String name, String side, Upstream upstream, CachePolicy policy) {
        this.name = name;
        this.side = side;
        this.upstream = upstream;
        this.policy = policy;
    }

    public Block take(int stripe, long bytes) {
        long size = SizeClass.round(bytes);
        Block block = idle.take(stripe, size);
        if (block == null) {
            block = grow(stripe, size);
        }
        block.stripe = stripe;
        block.requested = bytes;
        active.add(stripe, block.size, bytes);
        return block;
    }

    /** Takes an idle block of the caller's own stripe, if that sets no new peak. */
    public @Nullable Block tryTakeLocked(int stripe, long bytes) {
        long size = SizeClass.round(bytes);
        Block block = active.hasCreditLocked(stripe, size, bytes) ? idle.takeLocked(stripe, size) : null;
        if (block != null) {
            block.requested = bytes;
            active.addLocked(stripe, size, bytes);
        }
        return block;
    }

    /** Counts a block out, and says whether it is kept. */
    boolean shelveLocked(Block block) {
        active.removeLocked(block.stripe, block.size, block.requested);
        if (block.size > policy.maxIdleBytes()) {
            return false;
        }
        block.idleSince = growths;
        idle.putLocked(block);
        return true;
    }

    void trimIfOver() {
        CachePolicy now = policy;
        if (reserved > Math.min(now.maxIdleBytes(), now.maxBytes())) {
            trim(0);
        }
    }

    public CachePolicy policy() {
        return policy;
    }

    public void setPolicy(CachePolicy policy) {
        this.policy = policy;
        Stripes.meetAll(); // A block that comes back meanwhile is seen here, or sees this policy.
        trim(0);
    }

    @Override
    public void emptyCache() {
        upstream.retireFinishedWork();
        upstream.awaitReleases(); // Exported blocks come back through the reaper.
        idle.takeAll().forEach(this::free);
        upstream.awaitReleases();
    }

    @Override
    public CacheStats stats() {
        upstream.retireFinishedWork();
        Map<String, Long> figures = new HashMap<>();
        held.report(Figure.BLOCKS, "allocations", figures);
        held.report(Figure.BYTES, "allocated_bytes", figures);
        active.report(Figure.BLOCKS, "active_requests", figures);
        active.report(Figure.BYTES, "active_bytes", figures);
        active.report(Figure.REQUESTED_BYTES, "requested_bytes", figures);
        allocTime.report(side + "_alloc", figures);
        freeTime.report(side + "_free", figures);
        return new CacheStats(figures);
    }

    @Override
    public void resetPeakStats() {
        held.resetPeaks();
        active.resetPeaks();
        allocTime.resetExtremes();
        freeTime.resetExtremes();
    }

    @Override
    public void resetAccumulatedStats() {
        held.resetTotals();
        active.resetTotals();
        allocTime.resetTotals();
        freeTime.resetTotals();
    }

    /** At the cap: give back idle blocks, then wait briefly for blocks in flight, then fail. */
    private Block grow(int stripe, long size) {
        long start = System.nanoTime();
        while (size <= policy.maxBytes()) {
            upstream.retireFinishedWork();
            Block block = idle.take(stripe, size);
            if (block != null) {
                return block;
            }
            if (reserve(size)) {
                return allocate(size);
            }
            long waited = System.nanoTime() - start;
            if (upstream.isCapturing()) {
                // Nothing can be freed now, and a block that is too large beats a failure.
                block = idle.takeSmallestOfAtLeast(size);
                if (block != null) {
                    return block;
                }
            } else if (waited < GIVE_BACK_NANOS && trim(size)) {
                upstream.awaitReleases();
                continue;
            }
            if (waited >= TimeUnit.NANOSECONDS.convert(policy.maxWait())) {
                break;
            }
            LockSupport.parkNanos(PAUSE_NANOS);
            if (Thread.currentThread().isInterrupted()) {
                throw new WaitInterruptedException("Interrupted while waiting for " + name + ".");
            }
        }
        throw new MemoryExhaustedException("Cannot allocate %d bytes of %s: %d of the cap of %d are in use%s. %s"
                .formatted(
                        size,
                        name,
                        active.current(Figure.BYTES),
                        policy.maxBytes(),
                        upstream.isCapturing() ? CAPTURE_KEEPS_BLOCKS : "",
                        "Close buffers, reset graphs, or raise the setting max_bytes."));
    }

    private Block allocate(long size) {
        try {
            Owned memory = allocateOrMakeRoom(size);
            held.add(0, size, size);
            return new Block(this, memory, size);
        } catch (RuntimeException | Error e) {
            unreserve(size, 0);
            Block larger = e instanceof MemoryExhaustedException && upstream.isCapturing()
                    ? idle.takeSmallestOfAtLeast(size)
                    : null;
            if (larger == null) {
                throw e;
            }
            return larger;
        }
    }

    /** Tries as things are, then with the caches emptied, then once more after waiting for queued work. */
    private Owned allocateOrMakeRoom(long size) {
        for (int attempt = 1; ; attempt++) {
            long start = System.nanoTime();
            try {
                Owned memory = policy.source().apply(size);
                allocTime.addSince(start);
                return memory;
            } catch (MemoryExhaustedException e) {
                boolean capturing = upstream.isCapturing();
                if (attempt == 3 || capturing) {
                    throw new MemoryExhaustedException(
                            "Out of %s, with %d bytes in use%s. %s"
                                    .formatted(
                                            name,
                                            active.current(Figure.BYTES),
                                            capturing ? CAPTURE_KEEPS_BLOCKS : " and the cache emptied",
                                            e.getMessage()),
                            e);
                }
                if (attempt == 2) {
                    upstream.awaitQueuedWork(policy.maxWait());
                }
                upstream.emptyCaches();
            }
        }
    }

    /** Frees idle blocks until both caps hold with some room to spare, and says whether that room is on its way. */
    private boolean trim(long room) {
        CachePolicy now = policy;
        while (idle.bytes() > now.maxIdleBytes() || (reserved > now.maxBytes() - room && !willFit(room))) {
            Block stalest = idle.takeStalest();
            if (stalest == null) {
                return false;
            }
            free(stalest);
        }
        return true;
    }

    void free(Block block) {
        synchronized (this) {
            freeing += block.size;
        }
        upstream.releaseLater(() -> {
            long start = System.nanoTime();
            try {
                block.memory.release().run();
            } finally {
                freeTime.addSince(start);
                held.remove(0, block.size, block.size);
                unreserve(block.size, block.size);
            }
        });
    }

    private synchronized boolean willFit(long size) {
        return reserved - freeing <= policy.maxBytes() - size;
    }

    private synchronized boolean reserve(long size) {
        if (reserved > policy.maxBytes() - size) {
            return false;
        }
        reserved += size;
        growths++;
        return true;
    }

    private synchronized void unreserve(long size, long freed) {
        reserved -= size;
        freeing -= freed;
    }
}
