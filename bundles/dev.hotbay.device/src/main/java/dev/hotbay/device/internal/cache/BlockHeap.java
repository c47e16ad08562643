package dev.hotbay.device.internal.cache;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The blocks of some segments: it splits them, merges free neighbours, and counts those in use. Its pool or arena guards
 * it.
 *
 * <p>A block leaves the free lists before it changes and enters them afterwards. So an error at any call here, such as a
 * stack overflow, can lose a block, but never give it to two owners.
 */
final class BlockHeap {
    final Gauge blocks = new Gauge();
    final Gauge blockBytes = new Gauge();
    final Gauge requestedBytes = new Gauge();

    private final long padding;
    private final FreeLists tiny = new FreeLists();
    private final FreeLists small = new FreeLists();
    private final FreeLists large = new FreeLists();

    BlockHeap(long padding) {
        this.padding = padding;
    }

    /** A free block with room for a request, in a segment of that class. */
    @Nullable
    Block find(SizeClass sizeClass, long bytes) {
        return listsOf(sizeClass).find(sizeClass.round(bytes + padding));
    }

    /** Gives the owner the start of a block, and leaves the rest free. */
    Block carve(Block block, long bytes, Object owner) {
        Segment segment = block.segment;
        FreeLists lists = listsOf(segment.sizeClass);
        long extent = segment.sizeClass.round(bytes + padding);
        long counted = segment.sizeClass.round(bytes);
        Block rest = block.extent > extent ? newBlock(segment, block.address + extent, block.extent - extent) : null;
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
        return block;
    }

    /** Counts a block as cached, though it cannot be reused before {@link #merge}. */
    void setAside(Block block) {
        if (block.counted != 0) {
            blocks.remove(1);
            blockBytes.remove(block.counted);
            requestedBytes.remove(block.requested);
            block.counted = 0;
        }
    }

    /** Frees a block unless its owner has done so, and says whether that left its segment idle. */
    boolean merge(Block block, Object owner, boolean secret) {
        if (!owner.equals(block.owner)) {
            return false;
        }
        if (secret) {
            block.markSecret();
        }
        setAside(block);
        FreeLists lists = listsOf(block.segment.sizeClass);
        absorbIfFree(block, block.below, lists);
        absorbIfFree(block, block.above, lists);
        lists.add(block);
        block.owner = null;
        return --block.segment.blocksInUse == 0;
    }

    /** Takes a free block out, for good or for another heap. */
    void withdraw(Block block) {
        listsOf(block.segment.sizeClass).remove(block);
    }

    /** Takes over another heap's blocks and figures. */
    void absorb(BlockHeap other, Consumer<Block> eachFreeBlock) {
        blocks.absorb(other.blocks);
        blockBytes.absorb(other.blockBytes);
        requestedBytes.absorb(other.requestedBytes);
        for (SizeClass sizeClass : SizeClass.values()) {
            for (Block block = other.find(sizeClass, 1); block != null; block = other.find(sizeClass, 1)) {
                other.withdraw(block);
                listsOf(sizeClass).add(block);
                eachFreeBlock.accept(block);
            }
        }
    }

    private FreeLists listsOf(SizeClass sizeClass) {
        return sizeClass == SizeClass.SMALL ? small : sizeClass == SizeClass.TINY ? tiny : large;
    }

    private static Block newBlock(Segment segment, long address, long extent) {
        Block block = segment.spare;
        if (block == null) {
            return new Block(segment, address, extent);
        }
        segment.spare = null;
        block.address = address;
        block.extent = extent;
        block.secretFrom = Long.MAX_VALUE;
        block.secretTo = Long.MIN_VALUE;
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
        neighbour.below = null;
        neighbour.above = null;
        block.segment.spare = neighbour;
    }
}
