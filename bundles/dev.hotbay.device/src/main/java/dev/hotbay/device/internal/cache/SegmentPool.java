package dev.hotbay.device.internal.cache;

import dev.hotbay.device.spi.Owned;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Splits segments into blocks, merges free neighbours, and keeps the figures. It calls no driver.
 *
 * <p>A block leaves the free lists before it changes and enters them afterwards. So an error at any call here, such as a
 * stack overflow, can lose a block, but never give it to two owners.
 */
final class SegmentPool {
    private static final SizeClass[] CLASSES = SizeClass.values();

    private final long padding;
    private final Map<SizeClass, FreeLists> free = new EnumMap<>(SizeClass.class);
    private final IdleSegments idle = new IdleSegments();
    private final Gauge segments = new Gauge();
    private final Gauge segmentBytes = new Gauge();
    private final Gauge blocks = new Gauge();
    private final Gauge blockBytes = new Gauge();
    private final Gauge requestedBytes = new Gauge();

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
        this.padding = padding;
        for (SizeClass sizeClass : CLASSES) {
            free.put(sizeClass, new FreeLists());
        }
    }

    synchronized void setLimits(long maxBytes, long maxIdleBytes) {
        this.maxBytes = maxBytes;
        this.maxIdleBytes = maxIdleBytes;
    }

    /** Carves a block from a segment of the request's own class. */
    synchronized @Nullable Block take(long bytes, Object owner) {
        return take(SizeClass.of(bytes, padding), bytes, owner);
    }

    /** Carves a block from a segment of any class, for when the driver can give no more. */
    synchronized @Nullable Block takeAnywhere(long bytes, Object owner) {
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
        if (block.counted != 0) {
            blocks.remove(1);
            blockBytes.remove(block.counted);
            requestedBytes.remove(block.requested);
            block.counted = 0;
        }
    }

    /** Frees a block, and says whether a segment should now go back to the driver. */
    synchronized boolean giveBack(Block block, Object owner, boolean secret) {
        if (owner.equals(block.owner)) {
            if (secret) {
                block.markSecret();
            }
            setAside(block);
            Segment segment = block.segment;
            FreeLists lists = listsOf(segment.sizeClass);
            absorbIfFree(block, block.below, lists);
            absorbIfFree(block, block.above, lists);
            lists.add(block);
            block.owner = null;
            if (--segment.blocksInUse == 0) {
                segment.idleSince = clock;
                segment.condemned = segment.size > maxIdleBytes;
                idle.add(segment);
                segment.whole = block;
            }
        }
        return hasSurplus();
    }

    synchronized boolean hasSurplus() {
        Segment stalest = idle.stalest();
        return stalest != null && (stalest.condemned || idle.bytes() > maxIdleBytes || reserved - freeing > maxBytes);
    }

    /** Takes out a segment that should go back to the driver, as its one block. {@link #freed} must follow. */
    synchronized @Nullable Block takeSurplus() {
        Segment segment = idle.stalest();
        if (segment == null || !hasSurplus()) {
            return null;
        }
        Block whole = Objects.requireNonNull(segment.whole);
        listsOf(segment.sizeClass).remove(whole);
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
        return freeing + Math.max(condemned, idle.bytes() - maxIdleBytes);
    }

    synchronized void condemnAll() {
        condemn(Long.MAX_VALUE);
        demand = blockBytes.current();
    }

    /**
     * Before growing by a segment, condemns the idle ones that must go to keep within the cap, and those past half as
     * much again as was ever needed at once. None of them could serve the request, and the new one can do their job.
     */
    synchronized void makeRoom(long size) {
        long needed = Math.max(demand, blockBytes.current() + size);
        long slack = Math.max(needed / 2, 8 * SizeClass.SMALL_SEGMENT);
        condemn(reserved - freeing + size - Math.min(maxBytes, needed + slack));
    }

    /** Moves the clock on, and condemns what has been idle for longer than so many ticks. */
    synchronized void tick(long ticksToKeep) {
        clock++;
        for (Segment each = idle.stalest(); each != null; each = each.fresher) {
            if (!each.condemned && clock - each.idleSince <= ticksToKeep) {
                break;
            }
            each.condemned = true;
        }
    }

    synchronized long activeBytes() {
        return blockBytes.current();
    }

    synchronized long heldBytes() {
        return segmentBytes.current();
    }

    synchronized long idleBytes() {
        return idle.bytes();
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
        return Map.of(
                "allocations", segments,
                "allocated_bytes", segmentBytes,
                "active_requests", blocks,
                "active_bytes", blockBytes,
                "requested_bytes", requestedBytes);
    }

    private FreeLists listsOf(SizeClass sizeClass) {
        return Objects.requireNonNull(free.get(sizeClass));
    }

    private void condemn(long bytes) {
        long left = bytes;
        for (Segment each = idle.stalest(); each != null && left > 0; each = each.fresher) {
            each.condemned = true;
            left -= each.size;
        }
    }

    private @Nullable Block take(SizeClass sizeClass, long bytes, Object owner) {
        Block found = listsOf(sizeClass).find(sizeClass.round(bytes + padding));
        return found == null ? null : carve(found, bytes, owner);
    }

    /** Gives the owner the start of a block, and leaves the rest free. */
    private Block carve(Block block, long bytes, Object owner) {
        Segment segment = block.segment;
        FreeLists lists = listsOf(segment.sizeClass);
        long extent = segment.sizeClass.round(bytes + padding);
        long counted = segment.sizeClass.round(bytes);
        Block rest = block.extent > extent ? new Block(segment, block.address + extent, block.extent - extent) : null;
        if (segment.whole != null) {
            idle.remove(segment);
            segment.whole = null;
        }
        segment.blocksInUse++;
        if (block.free) {
            lists.remove(block);
        }
        if (rest != null) {
            if (block.secretTo > rest.address) {
                rest.secretFrom = block.secretFrom > rest.address ? block.secretFrom : rest.address;
                rest.secretTo = block.secretTo;
                block.secretTo = block.secretFrom < rest.address ? rest.address : Long.MIN_VALUE;
                block.secretFrom = block.secretFrom < rest.address ? block.secretFrom : Long.MAX_VALUE;
            }
            rest.below = block;
            rest.above = block.above;
            if (block.above != null) {
                block.above.below = rest;
            }
            block.above = rest;
            block.extent = extent;
            lists.add(rest);
        }
        block.owner = owner;
        block.counted = counted;
        block.requested = bytes;
        blocks.add(1);
        blockBytes.add(counted);
        requestedBytes.add(bytes);
        demand = Math.max(demand, blockBytes.current());
        return block;
    }

    private static void absorbIfFree(Block block, @Nullable Block neighbour, FreeLists lists) {
        if (neighbour == null || !neighbour.free) {
            return;
        }
        long secretFrom = Math.min(block.secretFrom, neighbour.secretFrom);
        long secretTo = Math.max(block.secretTo, neighbour.secretTo);
        lists.remove(neighbour);
        block.secretFrom = secretFrom;
        block.secretTo = secretTo;
        block.extent += neighbour.extent;
        if (neighbour == block.below) {
            block.address = neighbour.address;
            block.below = neighbour.below;
            if (block.below != null) {
                block.below.above = block;
            }
        } else {
            block.above = neighbour.above;
            if (block.above != null) {
                block.above.below = block;
            }
        }
    }
}
