package dev.hotbay.device.internal.cache;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The blocks that wait for reuse. Each stripe has a ring for each size, whose newest block is taken first. */
final class IdleBlocks {
    private static final int SPACING = 16;

    /** By stripe and bin. The oldest block of a ring is the one that is newer than its newest. */
    private final @Nullable Block[] newest = new Block[Stripes.COUNT * SizeClass.BINS];

    private final AtomicLongArray bytes = new AtomicLongArray((Stripes.COUNT + 1) * SPACING);

    void putLocked(Block block) {
        int ring = ring(block.stripe, block.size);
        Block head = newest[ring];
        if (head != null) {
            block.older = head;
            block.newer = head.newer;
            head.newer.older = block;
            head.newer = block;
        }
        newest[ring] = block;
        count(block.stripe, block.size);
    }

    @Nullable
    Block takeLocked(int stripe, long size) {
        Block head = newest[ring(stripe, size)];
        Block block = head;
        while (block != null && block.size != size) { // The largest sizes share a ring.
            block = block.older == head ? null : block.older;
        }
        if (block != null) {
            removeLocked(block);
        }
        return block;
    }

    /** A block of that size, from the caller's own stripe if it has one. */
    @Nullable
    Block take(int ownStripe, long size) {
        Block block = null;
        for (int step = 0; block == null && step < Stripes.COUNT; step++) {
            int stripe = (ownStripe + step) % Stripes.COUNT;
            if (bytes.get(slot(stripe)) >= size) {
                Stripes.lock(stripe);
                block = takeLocked(stripe, size);
                Stripes.unlock(stripe);
            }
        }
        return block;
    }

    @Nullable
    Block takeStalest() {
        return takeFirst(_ -> true, Comparator.comparingLong(block -> block.idleSince));
    }

    @Nullable
    Block takeSmallestOfAtLeast(long size) {
        return takeFirst(block -> block.size >= size, Comparator.comparingLong(block -> block.size));
    }

    List<Block> takeAll() {
        List<Block> all = new ArrayList<>();
        forEachRing(head -> {
            while (head.older != head) {
                all.add(head.older);
                removeLocked(head.older);
            }
            all.add(head);
            removeLocked(head);
        });
        return all;
    }

    long bytes() {
        long sum = 0;
        for (int stripe = 0; stripe < Stripes.COUNT; stripe++) {
            sum += bytes.get(slot(stripe));
        }
        return sum;
    }

    private @Nullable Block takeFirst(Predicate<Block> eligible, Comparator<Block> order) {
        while (true) {
            List<Candidate> candidates = new ArrayList<>();
            forEachRing(head -> {
                Block oldest = head.newer;
                Block block = oldest;
                do {
                    candidates.add(new Candidate(block, block.stripe));
                    block = block.newer;
                } while (block != oldest && SizeClass.bin(head.size) == SizeClass.BINS - 1);
            });
            Candidate first = candidates.stream()
                    .filter(candidate -> eligible.test(candidate.block))
                    .min(Comparator.comparing(Candidate::block, order))
                    .orElse(null);
            if (first == null) {
                return null;
            }
            if (removeIfStillIdle(first.stripe, first.block)) {
                return first.block;
            }
        }
    }

    private boolean removeIfStillIdle(int stripe, Block wanted) {
        Stripes.lock(stripe);
        Block head = newest[ring(stripe, wanted.size)];
        Block block = head == null ? null : head.newer;
        while (block != null && block != wanted) {
            block = block == head ? null : block.newer;
        }
        if (block != null) {
            removeLocked(block);
        }
        Stripes.unlock(stripe);
        return block != null;
    }

    /** Visits each ring's newest block, holding its stripe's lock. */
    private void forEachRing(Consumer<Block> visitor) {
        for (int stripe = 0; stripe < Stripes.COUNT; stripe++) {
            int first = stripe * SizeClass.BINS;
            Stripes.withLock(stripe, () -> {
                for (int ring = first; ring < first + SizeClass.BINS; ring++) {
                    Block head = newest[ring];
                    if (head != null) {
                        visitor.accept(head);
                    }
                }
            });
        }
    }

    private void removeLocked(Block block) {
        int ring = ring(block.stripe, block.size);
        if (block.older == block) {
            newest[ring] = null;
        } else {
            if (newest[ring] == block) {
                newest[ring] = block.older;
            }
            block.older.newer = block.newer;
            block.newer.older = block.older;
            block.older = block;
            block.newer = block;
        }
        count(block.stripe, -block.size);
    }

    private void count(int stripe, long change) {
        bytes.setRelease(slot(stripe), bytes.getPlain(slot(stripe)) + change);
    }

    private static int ring(int stripe, long size) {
        return stripe * SizeClass.BINS + SizeClass.bin(size);
    }

    private static int slot(int stripe) {
        return (stripe + 1) * SPACING;
    }

    private record Candidate(Block block, int stripe) {}
}
