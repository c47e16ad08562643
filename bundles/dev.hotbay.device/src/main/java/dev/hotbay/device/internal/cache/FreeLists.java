package dev.hotbay.device.internal.cache;

import org.jspecify.annotations.Nullable;

/**
 * Free blocks by size, in eight lists to each doubling, with a bitmap of those that are not empty. Adding, removing and
 * finding a good fit take constant time and no heap.
 */
final class FreeLists {
    private static final int STEP_BITS = 3;
    private static final int LISTS = Long.SIZE << STEP_BITS;

    /** How far it looks for an exact fit before it takes a block from a list of larger ones. */
    private static final int SHORT_SEARCH = 8;

    private final @Nullable Block[] heads = new Block[LISTS];
    private final long[] occupied = new long[LISTS / Long.SIZE];
    private int listed;

    /** In no list. It is usually the next to be split or merged, and then never has to enter one. */
    private @Nullable Block newest;

    void add(Block block) {
        if (newest != null) {
            link(newest);
        }
        newest = block;
        block.free = true;
    }

    void remove(Block block) {
        if (block == newest) {
            newest = null;
        } else {
            unlink(block);
        }
        block.free = false;
    }

    /** A block of at least that extent, within an eighth of the smallest, or null if there is none. */
    @Nullable
    Block find(long extent) {
        Block found = listed == 0 ? null : findListed(extent);
        return newest != null && newest.extent >= extent && (found == null || newest.extent <= found.extent)
                ? newest
                : found;
    }

    private void link(Block block) {
        int list = listOf(block.extent);
        Block head = heads[list];
        block.previous = null;
        block.next = head;
        if (head != null) {
            head.previous = block;
        }
        heads[list] = block;
        occupied[list / Long.SIZE] |= 1L << list;
        listed++;
    }

    private void unlink(Block block) {
        int list = listOf(block.extent);
        if (block.previous != null) {
            block.previous.next = block.next;
        } else {
            heads[list] = block.next;
        }
        if (block.next != null) {
            block.next.previous = block.previous;
        }
        if (heads[list] == null) {
            occupied[list / Long.SIZE] &= ~(1L << list);
        }
        block.previous = null;
        block.next = null;
        listed--;
    }

    private @Nullable Block findListed(long extent) {
        int own = listOf(extent);
        Block found = smallestFit(heads[own], extent, SHORT_SEARCH);
        for (int word = (own + 1) / Long.SIZE; found == null && word < occupied.length; word++) {
            long larger = word == (own + 1) / Long.SIZE ? occupied[word] & (-1L << (own + 1)) : occupied[word];
            if (larger != 0) {
                found = heads[word * Long.SIZE + Long.numberOfTrailingZeros(larger)];
            }
        }
        return found != null ? found : smallestFit(heads[own], extent, Integer.MAX_VALUE);
    }

    private static @Nullable Block smallestFit(@Nullable Block first, long extent, int limit) {
        Block best = null;
        int seen = 0;
        for (Block block = first; block != null && seen++ < limit; block = block.next) {
            if (block.extent == extent) {
                return block;
            }
            if (block.extent > extent && (best == null || block.extent < best.extent)) {
                best = block;
            }
        }
        return best;
    }

    private static int listOf(long extent) {
        int power = Long.SIZE - 1 - Long.numberOfLeadingZeros(extent);
        return (power << STEP_BITS) | ((int) (extent >>> (power - STEP_BITS)) & ((1 << STEP_BITS) - 1));
    }
}
