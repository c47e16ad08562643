package dev.hotbay.device.internal.cache;

import dev.hotbay.device.internal.driver.Stripes;
import dev.hotbay.device.spi.Owned;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * A cache's segments: which are idle, which should go, and the figures. It calls no driver.
 *
 * <p>While threads collide on its monitor, it lends small segments to {@link Arena}s. Whatever needs the whole picture
 * recalls them first.
 */
final class SegmentPool {
    private static final SizeClass[] CLASSES = SizeClass.values();

    /** Fewer in one tick cost too little to give up exact peaks for. */
    private static final int COLLISIONS_TO_LEND = 256;

    /** What is lent may be idle, so it stays within this fraction of the limit on that. */
    private static final int LENT_DIVISOR = 8;

    private final long padding;
    private final int collisionsToLend;
    private final BlockHeap heap;
    private final AtomicReferenceArray<@Nullable Arena> arenas = new AtomicReferenceArray<>(Stripes.COUNT);

    /** Set while a thread carves under the monitor, so that the next can tell that they collide. */
    private final AtomicBoolean carving = new AtomicBoolean();

    private final IdleSegments idle = new IdleSegments();
    private final Gauge segments = new Gauge();
    private final Gauge segmentBytes = new Gauge();

    private int collisions;
    private long lentBytes;
    private long maxBytes;
    private long maxIdleBytes;

    /** What counts against the cap: from before the driver allocates it until after it has freed it. */
    private long reserved;

    /** The part of that which the driver is freeing at this moment. */
    private long freeing;

    /** The most that was in use since the pool was last empty. */
    private long demand;

    private long clock;

    /** @param padding the bytes past a block that belong to it; the driver leaves as many past a segment */
    SegmentPool(long padding) {
        this(padding, COLLISIONS_TO_LEND);
    }

    SegmentPool(long padding, int collisionsToLend) {
        this.collisionsToLend = collisionsToLend;
        this.padding = padding;
        heap = new BlockHeap(padding);
    }

    synchronized void setLimits(long maxBytes, long maxIdleBytes) {
        this.maxBytes = maxBytes;
        this.maxIdleBytes = maxIdleBytes;
        recall();
    }

    /** Carves a block from a segment of the request's own class. */
    @Nullable
    Block take(long bytes, Object owner) {
        SizeClass sizeClass = SizeClass.of(bytes, padding);
        Arena arena = sizeClass == SizeClass.LARGE ? null : arenas.get(Stripes.ofThisThread());
        Block block = arena == null ? null : arena.take(sizeClass, bytes, owner);
        return block != null ? block : takeShared(sizeClass, bytes, owner, carving.getOpaque());
    }

    /** Carves a block from a segment of any class, for when the driver can give no more. */
    synchronized @Nullable Block takeAnywhere(long bytes, Object owner) {
        recall();
        Block block = null;
        for (int index = 0; block == null && index < CLASSES.length; index++) {
            block = take(CLASSES[index], bytes, owner);
        }
        return block;
    }

    /**
     * Counts a new segment against the cap.
     *
     * @return its size: the preferred one, or less where that would pass the cap; 0 if even the least would
     */
    synchronized long reserve(long least, long preferred) {
        long size = Math.min(preferred, maxBytes - reserved);
        size = size == preferred ? size : size / least * least;
        if (size < least) {
            return 0;
        }
        reserved += size;
        return size;
    }

    synchronized void unreserve(long size) {
        reserved -= size;
    }

    /** Takes over a reserved segment, and carves a block from it. */
    synchronized Block add(Owned memory, long size, long bytes, Object owner) {
        SizeClass sizeClass = SizeClass.of(bytes, padding);
        Segment segment = new Segment(memory, size, sizeClass);
        Block whole = new Block(segment, memory.handle(), sizeClass.round(size + padding));
        Block block = carve(whole, bytes, owner);
        segments.add(1);
        segmentBytes.add(size);
        return block;
    }

    /** Counts a block as cached, though it cannot be reused before {@link #giveBack}. */
    synchronized void setAside(Block block) {
        recall();
        heap.setAside(block);
    }

    /** Frees a block, and says whether a segment should now go back to the driver. */
    boolean giveBack(Block block, Object owner, boolean secret) {
        for (Arena arena = block.segment.arena; arena != null; arena = block.segment.arena) {
            if (arena.giveBack(block, owner, secret)) {
                return false;
            }
        }
        return giveBackShared(block, owner, secret);
    }

    synchronized boolean hasSurplus() {
        Segment stalest = idle.stalest();
        return stalest != null && (stalest.condemned || idleBytes() > maxIdleBytes || reserved - freeing > maxBytes);
    }

    /** Takes out a segment that should go back to the driver, as its one block. {@link #freed} must follow. */
    synchronized @Nullable Block takeSurplus() {
        Segment segment = idle.stalest();
        if (segment == null || !hasSurplus()) {
            return null;
        }
        Block whole = Objects.requireNonNull(segment.whole);
        heap.withdraw(whole);
        idle.remove(segment);
        freeing += segment.size;
        return whole;
    }

    synchronized void freed(Segment segment) {
        freeing -= segment.size;
        reserved -= segment.size;
        segments.remove(1);
        segmentBytes.remove(segment.size);
        demand = reserved == 0 ? 0 : demand;
    }

    /** The bytes that are on their way back to the driver. */
    synchronized long pendingBytes() {
        long condemned = 0;
        for (Segment each = idle.stalest(); each != null && each.condemned; each = each.fresher) {
            condemned += each.size;
        }
        return freeing + Math.max(condemned, Math.min(idle.bytes(), idleBytes() - maxIdleBytes));
    }

    synchronized void condemnAll() {
        recall();
        condemn(Long.MAX_VALUE);
        demand = heap.blockBytes.current();
    }

    /**
     * Before growing by a segment, condemns the idle ones that must go to keep within the cap, and those past half as
     * much again as was ever needed at once. None of them could serve the request, and the new one can do their job.
     */
    synchronized void makeRoom(long size) {
        long needed = Math.max(demand, heap.blockBytes.current() + lentBytes + size);
        long slack = Math.max(needed / 2, 8 * SizeClass.SMALL_SEGMENT);
        condemn(reserved - freeing + size - Math.min(maxBytes, needed + slack));
    }

    /** Moves the clock on, and condemns what has been idle for longer than so many ticks. */
    synchronized void tick(long ticksToKeep) {
        recall();
        collisions = 0;
        clock++;
        for (Segment each = idle.stalest(); each != null; each = each.fresher) {
            if (!each.condemned && clock - each.idleSince <= ticksToKeep) {
                break;
            }
            each.condemned = true;
        }
    }

    synchronized long activeBytes() {
        recall();
        return heap.blockBytes.current();
    }

    synchronized long activeBlocks() {
        recall();
        return heap.blocks.current();
    }

    synchronized long heldBytes() {
        return segmentBytes.current();
    }

    /** With what is lent, which may be idle. */
    synchronized long idleBytes() {
        return idle.bytes() + lentBytes;
    }

    synchronized void report(Map<String, Long> into) {
        gauges().forEach((name, gauge) -> gauge.report(name, into));
    }

    synchronized void resetPeaks() {
        gauges().values().forEach(Gauge::resetPeak);
    }

    synchronized void resetTotals() {
        gauges().values().forEach(Gauge::resetTotals);
    }

    private Map<String, Gauge> gauges() {
        recall();
        return Map.of(
                "allocations", segments,
                "allocated_bytes", segmentBytes,
                "active_requests", heap.blocks,
                "active_bytes", heap.blockBytes,
                "requested_bytes", heap.requestedBytes);
    }

    private void condemn(long bytes) {
        long left = bytes;
        for (Segment each = idle.stalest(); each != null && left > 0; each = each.fresher) {
            each.condemned = true;
            left -= each.size;
        }
    }

    private synchronized @Nullable Block takeShared(SizeClass sizeClass, long bytes, Object owner, boolean collided) {
        carving.setOpaque(true);
        collisions = Math.min(collisions + (collided ? 1 : 0), collisionsToLend);
        boolean lends = collisions == collisionsToLend
                && sizeClass != SizeClass.LARGE
                && lentBytes + SizeClass.SMALL_SEGMENT <= maxIdleBytes / LENT_DIVISOR;
        Block block = lends ? lend(sizeClass, bytes, owner) : null;
        block = block != null ? block : take(sizeClass, bytes, owner);
        carving.setOpaque(false);
        return block;
    }

    private synchronized boolean giveBackShared(Block block, Object owner, boolean secret) {
        // A lent segment was idle, so this is a second try to free the block.
        if (block.segment.arena == null && heap.merge(block, owner, secret)) {
            noteIfIdle(block);
        }
        return hasSurplus();
    }

    /** Carves from an idle segment that this thread's arena keeps, if there is one. */
    private @Nullable Block lend(SizeClass sizeClass, long bytes, Object owner) {
        Arena arena = arenas.updateAndGet(Stripes.ofThisThread(), made -> made != null ? made : new Arena(padding));
        Block whole = heap.find(sizeClass, SizeClass.SMALL_SEGMENT);
        if (whole == null
                || whole.segment.whole != whole
                || Objects.requireNonNull(arena).isFull()) {
            return null;
        }
        noteInUse(whole.segment);
        heap.withdraw(whole);
        lentBytes += whole.segment.size;
        return arena.borrow(whole, bytes, owner);
    }

    private void recall() {
        for (int stripe = 0; lentBytes > 0 && stripe < Stripes.COUNT; stripe++) {
            Arena arena = arenas.get(stripe);
            if (arena != null) {
                arena.returnTo(heap, this::noteIfIdle);
                arenas.set(stripe, null);
            }
        }
        lentBytes = 0;
    }

    private @Nullable Block take(SizeClass sizeClass, long bytes, Object owner) {
        Block found = heap.find(sizeClass, bytes);
        return found == null ? null : carve(found, bytes, owner);
    }

    private Block carve(Block free, long bytes, Object owner) {
        noteInUse(free.segment);
        Block block = heap.carve(free, bytes, owner);
        demand = Math.max(demand, heap.blockBytes.current());
        return block;
    }

    private void noteInUse(Segment segment) {
        if (segment.whole != null) {
            idle.remove(segment);
            segment.whole = null;
        }
    }

    private void noteIfIdle(Block free) {
        Segment segment = free.segment;
        if (segment.blocksInUse == 0) {
            segment.idleSince = clock;
            segment.condemned = segment.size > maxIdleBytes;
            idle.add(segment);
            segment.whole = free;
        }
    }
}
