package dev.hotbay.device.internal.cache;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The blocks that wait for reuse, by stripe and size. */
final class IdleBlocks {
    private final Shelf[] shelves = new Shelf[Stripes.COUNT];

    IdleBlocks() {
        for (int stripe = 0; stripe < shelves.length; stripe++) {
            shelves[stripe] = new Shelf();
        }
    }

    void put(Block block) {
        shelves[block.stripe].put(block);
    }

    /** The most recently used block of that size, from the caller's own stripe if it has one. */
    @Nullable
    Block take(int stripe, long size) {
        Block block = shelves[stripe].take(size);
        for (int step = 1; block == null && step < shelves.length; step++) {
            Shelf other = shelves[(stripe + step) % shelves.length];
            block = other.bytes.get() < size ? null : other.take(size);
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
        for (Shelf shelf : shelves) {
            shelf.moveAll(all);
        }
        return all;
    }

    long bytes() {
        long sum = 0;
        for (Shelf shelf : shelves) {
            sum += shelf.bytes.get();
        }
        return sum;
    }

    private @Nullable Block takeFirst(Predicate<Block> eligible, Comparator<Block> order) {
        while (true) {
            List<Block> candidates = new ArrayList<>();
            for (Shelf shelf : shelves) {
                shelf.listOldestOfEachSize(candidates);
            }
            Block first = candidates.stream().filter(eligible).min(order).orElse(null);
            if (first == null || shelves[first.stripe].remove(first)) {
                return first;
            }
        }
    }

    private static final class Shelf {
        final AtomicLong bytes = new AtomicLong();
        private final @Nullable Bin[] bins = new Bin[SizeClass.BINS];

        synchronized void put(Block block) {
            int index = SizeClass.bin(block.size);
            Bin bin = bins[index];
            if (bin == null) {
                bin = new Bin(new ArrayDeque<>());
                bins[index] = bin;
            }
            bin.blocks.addLast(block);
            bytes.setRelease(bytes.getPlain() + block.size);
        }

        synchronized @Nullable Block take(long size) {
            Bin bin = bins[SizeClass.bin(size)];
            if (bin == null || bin.blocks.isEmpty()) {
                return null;
            }
            if (bin.blocks.getLast().size == size) {
                bytes.setRelease(bytes.getPlain() - size);
                return bin.blocks.removeLast();
            }
            for (Block block : bin.blocks) {
                if (block.size == size && remove(block)) {
                    return block;
                }
            }
            return null;
        }

        synchronized boolean remove(Block block) {
            Bin bin = bins[SizeClass.bin(block.size)];
            if (bin == null || !bin.blocks.remove(block)) {
                return false;
            }
            bytes.setRelease(bytes.getPlain() - block.size);
            return true;
        }

        synchronized void listOldestOfEachSize(List<Block> into) {
            for (int index = 0; index < bins.length; index++) {
                Bin bin = bins[index];
                if (bin != null && index == bins.length - 1) {
                    into.addAll(bin.blocks);
                } else if (bin != null && !bin.blocks.isEmpty()) {
                    into.add(bin.blocks.getFirst());
                }
            }
        }

        synchronized void moveAll(List<Block> into) {
            for (Bin bin : bins) {
                if (bin != null) {
                    into.addAll(bin.blocks);
                    bin.blocks.clear();
                }
            }
            bytes.set(0);
        }
    }

    private record Bin(ArrayDeque<Block> blocks) {}
}
