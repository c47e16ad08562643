package dev.hotbay.device.internal.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.device.spi.Owned;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.IntRange;

/** Splitting and merging, against a model that knows only which ranges of which segments are taken. */
class SegmentPoolTest {
    private static final long MIB = 1 << 20;

    @Property(seed = "20261225", tries = 200, shrinking = ShrinkingMode.OFF)
    void blocksNeverOverlapAndEveryGapCanBeHadAgain(@ForAll long seed, @ForAll boolean padded) {
        new Model(new Random(seed), padded ? 32 : 0).run(400);
    }

    @Property(seed = "3", tries = 5000)
    void roundingWastesAnEighthAtMostAndNeverAPage(@ForAll @IntRange(max = 44) int bits, @ForAll long noise) {
        long bytes = (1L << bits) + (noise & ((1L << bits) - 1));
        long size = SizeClass.of(bytes, 0).round(bytes);
        assertThat(size - bytes).isBetween(0L, Math.clamp(bytes / 8, 255L, 4095L));
    }

    private record Taken(Block block, Object owner, long bytes, long end) {}

    private record Range(long end, SizeClass sizeClass) {}

    private static final class Model {
        private final Random random;
        private final long padding;
        private final SegmentPool pool;
        private final TreeMap<Long, Range> segments = new TreeMap<>();
        private final TreeMap<Long, Taken> taken = new TreeMap<>();

        /** Pages, of 256 bytes, that an isolated scope has had and that nobody has cleared. */
        private final TreeSet<Long> secret = new TreeSet<>();

        private long nextAddress = MIB;

        Model(Random random, long padding) {
            this.random = random;
            this.padding = padding;
            pool = new SegmentPool(padding);
            pool.setLimits(Long.MAX_VALUE, Long.MAX_VALUE);
        }

        void run(int steps) {
            for (int step = 0; step < steps; step++) {
                int choice = random.nextInt(20);
                if (choice == 0) {
                    freeIdleSegments();
                } else if (choice < 11 || taken.isEmpty()) {
                    take();
                } else {
                    giveBack(List.copyOf(taken.keySet()).get(random.nextInt(taken.size())));
                }
                compareFigures();
            }
            List.copyOf(taken.keySet()).forEach(this::giveBack);
            freeIdleSegments();
            assertThat(pool.heldBytes()).isZero();
        }

        private void take() {
            long bytes = 1 + random.nextLong(1L << random.nextInt(8, 23));
            SizeClass sizeClass = SizeClass.of(bytes, padding);
            long extent = sizeClass.round(bytes + padding);
            Object owner = new Object();
            Block block = pool.take(bytes, owner);
            assertThat(block != null).as("found a gap of %d", extent).isEqualTo(largestGap(sizeClass) >= extent);
            if (block == null) {
                long size = Math.max(sizeClass.round(bytes), (sizeClass == SizeClass.LARGE ? 8 : 2) * MIB);
                // Sometimes adjacent, as a driver's are, which must not make two segments merge.
                long start = nextAddress + 4096L * random.nextInt(2);
                segments.put(start, new Range(start + sizeClass.round(size + padding), sizeClass));
                nextAddress = (segments.get(start).end + 4095) & -4096;
                block = pool.add(new Owned(start, () -> {}), pool.reserve(size, size), bytes, owner);
            }
            long start = block.address();
            long end = start + extent;
            assertThat(start % (sizeClass == SizeClass.TINY ? 256 : 4096)).isZero();
            assertThat(end).isLessThanOrEqualTo(segments.floorEntry(start).getValue().end);
            Map.Entry<Long, Taken> before = taken.lowerEntry(end);
            assertThat(before == null || before.getValue().end <= start)
                    .as("overlaps no other")
                    .isTrue();
            Set<Long> toClear = secret.subSet(start, end);
            for (long page : toClear) {
                assertThat(page >= block.secretFrom && page < block.secretTo)
                        .as("to be cleared")
                        .isTrue();
            }
            assertThat(block.secretFrom >= start && block.secretTo <= end)
                    .as("clears only its own")
                    .isTrue();
            toClear.clear();
            block.secretFrom = Long.MAX_VALUE;
            block.secretTo = Long.MIN_VALUE;
            taken.put(start, new Taken(block, owner, bytes, end));
        }

        private void giveBack(long start) {
            Taken block = taken.remove(start);
            boolean isolated = block.bytes < 20_000 && random.nextInt(4) == 0;
            pool.giveBack(block.block, block.owner, isolated);
            pool.giveBack(block.block, block.owner, false);
            for (long page = start; isolated && page < block.end; page += 256) {
                secret.add(page);
            }
        }

        private void freeIdleSegments() {
            pool.condemnAll();
            for (Block whole = pool.takeSurplus(); whole != null; whole = pool.takeSurplus()) {
                Range segment = segments.remove(whole.address());
                assertThat(whole.address() + whole.extent).isEqualTo(segment.end);
                assertThat(taken.subMap(whole.address(), segment.end)).isEmpty();
                pool.freed(whole.segment);
            }
            segments.forEach((start, segment) ->
                    assertThat(taken.subMap(start, segment.end)).isNotEmpty());
        }

        private long largestGap(SizeClass sizeClass) {
            long largest = 0;
            for (Map.Entry<Long, Range> segment : segments.entrySet()) {
                if (segment.getValue().sizeClass == sizeClass) {
                    long from = segment.getKey();
                    for (var block : taken.subMap(from, segment.getValue().end).entrySet()) {
                        largest = Math.max(largest, block.getKey() - from);
                        from = block.getValue().end;
                    }
                    largest = Math.max(largest, segment.getValue().end - from);
                }
            }
            return largest;
        }

        private void compareFigures() {
            Map<String, Long> figures = new HashMap<>();
            pool.report(figures);
            assertThat(figures.get("allocations.current")).isEqualTo(segments.size());
            assertThat(figures.get("active_requests.current")).isEqualTo(taken.size());
            assertThat(figures.get("requested_bytes.current"))
                    .isEqualTo(taken.values().stream().mapToLong(Taken::bytes).sum());
        }
    }
}
