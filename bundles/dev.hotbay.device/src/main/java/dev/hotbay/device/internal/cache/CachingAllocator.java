package dev.hotbay.device.internal.cache;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.MemoryCache;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.driver.Waits;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.shared.concurrent.Backoff;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands out blocks, and decides when to ask the driver for a segment and when to give one back.
 *
 * <p>A segment that should go stays in the pool until the reaper comes for it. So closing never blocks, frees never queue
 * up, and a segment whose free a capture has put off can still be used.
 */
public final class CachingAllocator implements MemoryCache {
    private static final Logger LOG = LoggerFactory.getLogger(CachingAllocator.class);

    /** Device blocks below this size share a segment of about this size. A pinned one gets a segment to itself. */
    private static final long SHARED_SEGMENT = 20L << 20;

    /** A free waits for the device's queued work, so an allocation lets this much be pending before it does too. */
    private static final long PENDING_BYTES_WHILE_BUSY = 256L << 20;

    private static final Duration PENDING_WAIT = Duration.ofSeconds(10);

    private final VendorContext context;
    private final MemoryKind kind;
    private final Upstream upstream;
    private final Quarantine quarantine;
    private final long padding;
    private final SegmentPool pool;
    private final Timing allocTime = new Timing();
    private final Timing freeTime = new Timing();
    private final AtomicLong quarantinedBytes = new AtomicLong();
    private final Runnable freeSurplus = this::freeSurplus;

    /** Held while a shared segment is allocated, or a burst of small requests would take a segment each. */
    private final Object growth = new Object();

    /** Guarded by {@link #freeSurplus}. */
    private boolean freeQueued;

    private volatile CachePolicy policy;

    /** Makes an empty cache. */
    public CachingAllocator(
            VendorContext context, MemoryKind kind, Upstream upstream, Quarantine quarantine, CachePolicy policy) {
        this.context = context;
        this.kind = kind;
        this.upstream = upstream;
        this.quarantine = quarantine;
        this.policy = policy;
        padding = kind == MemoryKind.DEVICE ? context.link().traits().blockPadding() : 0;
        pool = new SegmentPool(padding);
        pool.setLimits(policy.maxBytes(), policy.maxIdleBytes());
    }

    public MemoryKind kind() {
        return kind;
    }

    /**
     * Takes a block with no isolated scope's bytes in it.
     *
     * @param owner what will give it back
     * @param cleared whether it must have nobody else's bytes in it either
     */
    public Block take(long bytes, Object owner, boolean cleared) {
        Block block = pool.take(bytes, owner);
        if (block == null) {
            block = grow(bytes, owner);
        }
        try {
            if (cleared) {
                block.markSecret();
            }
            clearSecrets(block);
            return block;
        } catch (RuntimeException | Error e) {
            giveBack(block, owner, false);
            throw e;
        }
    }

    /**
     * Makes a block available again. Nothing may still be using it. It does not block.
     *
     * @param secret whether it may have an isolated scope's bytes in it, which whoever gets them next then clears
     */
    public void giveBack(Block block, Object owner, boolean secret) {
        if (pool.giveBack(block, owner, secret)) {
            queueFree();
        }
    }

    /** Takes back a block that a stream which Hotbay does not know may still be using. */
    public void quarantine(Block block, Object owner, boolean secret) {
        long size = block.extent;
        pool.setAside(block);
        quarantinedBytes.addAndGet(size);
        quarantine.add(() -> {
            quarantinedBytes.addAndGet(-size);
            giveBack(block, owner, secret);
        });
    }

    public long activeBytes() {
        return pool.activeBytes();
    }

    public long activeBlocks() {
        return pool.activeBlocks();
    }

    public long heldBytes() {
        return pool.heldBytes();
    }

    public CachePolicy policy() {
        return policy;
    }

    public void setPolicy(CachePolicy policy) {
        this.policy = policy;
        pool.setLimits(policy.maxBytes(), policy.maxIdleBytes());
        freeAnySurplus();
    }

    /** Has the segments that are idle now go back to the driver, without waiting for that. */
    public void dropIdleSegments() {
        pool.condemnAll();
        freeAnySurplus();
    }

    /** Counts one tick of the idle timer. */
    public void age(long ticksToKeep) {
        pool.tick(ticksToKeep);
        freeAnySurplus();
    }

    @Override
    public void emptyCache() {
        upstream.retireFinishedWork();
        quarantine.flush();
        dropIdleSegments();
        context.reaper().awaitQueued(Waits.VENDOR_CALL);
    }

    @Override
    public CacheStats stats() {
        upstream.retireFinishedWork();
        String side = kind == MemoryKind.PINNED ? "host" : "device";
        Map<String, Long> figures = new HashMap<>();
        pool.report(figures);
        allocTime.report(side + "_alloc", figures);
        freeTime.report(side + "_free", figures);
        return new CacheStats(figures);
    }

    @Override
    public void resetPeakStats() {
        pool.resetPeaks();
        allocTime.resetExtremes();
        freeTime.resetExtremes();
    }

    @Override
    public void resetAccumulatedStats() {
        pool.resetTotals();
        allocTime.resetTotals();
        freeTime.resetTotals();
    }

    @Override
    public String toString() {
        return (kind == MemoryKind.PINNED ? "pinned memory for " : "memory on ") + context.id();
    }

    private Block grow(long bytes, Object owner) {
        upstream.retireFinishedWork();
        if (quarantinedBytes.get() > 0 && quarantinedBytes.get() + pool.idleBytes() > policy.maxIdleBytes()) {
            quarantine.flush();
        }
        long least = SizeClass.of(bytes, padding).round(bytes);
        long start = System.nanoTime();
        while (least <= policy.maxBytes()) {
            Block block = takeOrAllocate(bytes, least, owner);
            if (block != null) {
                return block;
            }
            // At the cap: what is left is in use, in quarantine, or held by work in flight.
            if (quarantinedBytes.get() > 0 && quarantine.flush()) {
                continue;
            }
            long waited = System.nanoTime() - start;
            boolean roomOnItsWay = pool.pendingBytes() > 0 && !context.reaper().defersFrees();
            if (waited >= TimeUnit.NANOSECONDS.convert(policy.maxWait())
                    && (!roomOnItsWay || waited >= PENDING_WAIT.toNanos())) {
                break;
            }
            Backoff.SLEEPING.pause(waited);
            if (Thread.currentThread().isInterrupted()) {
                throw new WaitInterruptedException("Interrupted while waiting for " + this + ".");
            }
            upstream.retireFinishedWork();
        }
        throw new MemoryExhaustedException("Cannot allocate %d bytes of %s: %d of the cap of %d are in use%s. %s"
                .formatted(
                        least,
                        this,
                        pool.activeBytes(),
                        policy.maxBytes(),
                        whatKeepsTheRest(),
                        "Close buffers, reset graphs, or raise the setting max_bytes."));
    }

    /** Null at the cap. */
    private @Nullable Block takeOrAllocate(long bytes, long least, Object owner) {
        Block block = pool.take(bytes, owner);
        if (block != null) {
            return block;
        }
        long preferred = segmentSizeFor(bytes, least);
        if (least <= context.info().totalMemory() || kind == MemoryKind.PINNED) {
            pool.makeRoom(preferred);
            freeAnySurplus();
            awaitPendingFrees();
        }
        try {
            block = allocate(bytes, least, preferred, owner);
        } catch (MemoryExhaustedException e) {
            block = allocateInShortage(bytes, least, owner);
        }
        return block != null ? block : pool.takeAnywhere(bytes, owner);
    }

    private long segmentSizeFor(long bytes, long least) {
        SizeClass sizeClass = SizeClass.of(bytes, padding);
        if (sizeClass != SizeClass.LARGE || kind == MemoryKind.PINNED) {
            return Math.max(least, SizeClass.SMALL_SEGMENT);
        }
        // A whole number of such blocks, so that many of one size waste nothing.
        long extent = sizeClass.round(bytes + padding);
        long count = Math.min(SHARED_SEGMENT, policy.maxIdleBytes()) / extent;
        return count < 2 ? least : count * extent;
    }

    private void awaitPendingFrees() {
        long pending = pool.pendingBytes();
        if (pending > PENDING_BYTES_WHILE_BUSY || (pending > 0 && upstream.isIdle())) {
            context.reaper().awaitQueued(PENDING_WAIT);
        }
    }

    /** Asks for no more than it needs: as things are, with the caches emptied, and after waiting for queued work. */
    private @Nullable Block allocateInShortage(long bytes, long least, Object owner) {
        for (int attempt = 0; ; attempt++) {
            try {
                Block block = pool.takeAnywhere(bytes, owner);
                return block != null ? block : allocate(bytes, least, least, owner);
            } catch (MemoryExhaustedException e) {
                if (attempt == 2 || context.reaper().isPaused()) {
                    throw new MemoryExhaustedException(
                            "Out of %s, with %d bytes in use%s. %s"
                                    .formatted(this, pool.activeBytes(), whatKeepsTheRest(), e.getMessage()),
                            e);
                }
            }
            if (attempt == 1) {
                Backoff.SLEEPING.until(upstream::isIdle, policy.maxWait());
                Block freed = pool.takeAnywhere(bytes, owner);
                if (freed != null) {
                    return freed;
                }
            }
            upstream.emptyCaches();
        }
    }

    private @Nullable Block allocate(long bytes, long least, long preferred, Object owner) {
        if (preferred == least) {
            return addSegment(bytes, least, preferred, owner);
        }
        synchronized (growth) {
            Block block = pool.take(bytes, owner);
            return block != null ? block : addSegment(bytes, least, preferred, owner);
        }
    }

    private @Nullable Block addSegment(long bytes, long least, long preferred, Object owner) {
        long size = pool.reserve(least, preferred);
        if (size == 0) {
            return null;
        }
        Owned memory = null;
        try {
            long start = System.nanoTime();
            memory = policy.source().apply(size);
            allocTime.addSince(start);
            return pool.add(memory, size, bytes, owner);
        } catch (RuntimeException | Error e) {
            pool.unreserve(size);
            if (memory != null) {
                context.reaper().free(memory.release());
            }
            throw e;
        }
    }

    private String whatKeepsTheRest() {
        long unused = pool.heldBytes() - pool.activeBytes();
        if (context.reaper().defersFrees()) {
            return ", and " + (context.reaper().isPaused() ? "an open capture" : "a collective in flight")
                    + " keeps idle segments from being freed";
        }
        return unused > 0 ? ", and " + unused + " more in segments that are partly in use" : " and the cache emptied";
    }

    private void freeAnySurplus() {
        if (pool.hasSurplus()) {
            queueFree();
        }
    }

    private void queueFree() {
        synchronized (freeSurplus) {
            if (!freeQueued) {
                context.reaper().free(freeSurplus);
                freeQueued = true;
            }
        }
    }

    /** The reaper's task. It stops early for a capture or a collective, which would otherwise wait for all of it. */
    private void freeSurplus() {
        synchronized (freeSurplus) {
            freeQueued = false;
        }
        for (Block whole = pool.takeSurplus(); whole != null; whole = pool.takeSurplus()) {
            free(whole);
            if (context.reaper().defersFrees()) {
                freeAnySurplus();
                return;
            }
        }
    }

    private void free(Block whole) {
        try {
            clearSecrets(whole); // The driver may hand these bytes to anyone in the process.
        } catch (RuntimeException e) {
            LOG.warn("Could not clear an isolated scope's {} before freeing it: {}", this, e.getMessage());
        }
        long start = System.nanoTime();
        try {
            whole.segment.memory.release().run();
        } finally {
            freeTime.addSince(start);
            pool.freed(whole.segment);
        }
    }

    private void clearSecrets(Block block) {
        if (block.secretTo == Long.MIN_VALUE) {
            return;
        }
        // The last block's padding lies past the segment, where only the vendor may write.
        long end = Math.min(block.secretTo, block.segment.memory.handle() + block.segment.size);
        if (end > block.secretFrom) {
            if (kind.isHostAccessible()) {
                NativeMemory.ALL
                        .asSlice(block.secretFrom, end - block.secretFrom)
                        .fill((byte) 0);
            } else {
                upstream.clear(block.secretFrom, end - block.secretFrom);
            }
        }
        block.secretFrom = Long.MAX_VALUE;
        block.secretTo = Long.MIN_VALUE;
    }
}
