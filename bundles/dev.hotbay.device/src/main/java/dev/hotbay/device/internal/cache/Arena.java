package dev.hotbay.device.internal.cache;

import dev.hotbay.device.internal.driver.Stripes;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A few small segments that a contended pool has lent to some of its threads, which then carve and merge under a
 * monitor of their own. The pool's monitor comes first.
 */
final class Arena extends Stripes.Padded {
    private static final int MOST_SEGMENTS = 4;

    private final BlockHeap heap;
    private final @Nullable Segment[] segments = new Segment[MOST_SEGMENTS];

    /** Guarded by the pool. */
    private int count;

    Arena(long padding) {
        heap = new BlockHeap(padding);
    }

    synchronized @Nullable Block take(SizeClass sizeClass, long bytes, Object owner) {
        Block found = heap.find(sizeClass, bytes);
        return found == null ? null : heap.carve(found, bytes, owner);
    }

    /** False if the block's segment has been recalled. */
    synchronized boolean giveBack(Block block, Object owner, boolean secret) {
        boolean own = block.segment.arena == this;
        if (own) {
            heap.merge(block, owner, secret);
        }
        return own;
    }

    boolean isFull() {
        return count == MOST_SEGMENTS;
    }

    /** Takes an idle segment, as its one block, and carves from it. */
    synchronized Block borrow(Block whole, long bytes, Object owner) {
        segments[count++] = whole.segment;
        whole.segment.arena = this;
        return heap.carve(whole, bytes, owner);
    }

    /** Gives up its segments and its figures. */
    synchronized void returnTo(BlockHeap pool, Consumer<Block> eachFreeBlock) {
        for (; count > 0; count--) {
            Segment segment = segments[count - 1];
            if (segment != null) {
                segment.arena = null;
            }
            segments[count - 1] = null;
        }
        pool.absorb(heap, eachFreeBlock);
    }
}
