package dev.hotbay.device.internal.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.device.spi.Owned;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Threads that take from arenas, free each other's blocks, and have the segments recalled under them. */
class ArenaTest {
    private static final int STEPS = 20_000;
    private static final int THREADS = 4;
    private static final int IDLE_SEGMENTS = 64;

    private final SegmentPool pool = new SegmentPool(0, 0);
    private final AtomicLong nextAddress = new AtomicLong();
    private final AtomicLong fromArenas = new AtomicLong();
    private final AtomicIntegerArray pagesInUse = new AtomicIntegerArray(1 << 21);
    private final Queue<Taken> taken = new ConcurrentLinkedQueue<>();

    private record Taken(Block block, Object owner, long start, long end) {}

    @Test
    void noBlockHasTwoOwnersAndTheFiguresAddUp() throws Exception {
        pool.setLimits(Long.MAX_VALUE, Long.MAX_VALUE);
        for (int count = 0; count < IDLE_SEGMENTS; count++) { // Only idle ones are lent.
            pool.giveBack(grow(count % 2 == 0 ? 256 : 4096, this), this, false);
        }
        List<Future<?>> running = new ArrayList<>();
        try (var threads = Executors.newFixedThreadPool(THREADS)) {
            for (int seed = 0; seed < THREADS; seed++) {
                Random random = new Random(seed);
                running.add(threads.submit(() -> churn(random)));
            }
        }
        for (Future<?> each : running) {
            each.get();
        }
        taken.forEach(this::giveBack);

        Map<String, Long> figures = new HashMap<>();
        pool.report(figures);
        assertThat(fromArenas).hasValueGreaterThan(STEPS);
        assertThat(figures)
                .containsEntry("active_bytes.current", 0L)
                .containsEntry("active_requests.allocated", (long) THREADS * STEPS + IDLE_SEGMENTS)
                .containsEntry("active_requests.freed", (long) THREADS * STEPS + IDLE_SEGMENTS);
        pool.condemnAll();
        for (Block whole = pool.takeSurplus(); whole != null; whole = pool.takeSurplus()) {
            assertThat(whole.extent).isEqualTo(SizeClass.SMALL_SEGMENT);
            pool.freed(whole.segment);
        }
        assertThat(pool.heldBytes()).isZero();
    }

    private void churn(Random random) {
        for (int step = 0; step < STEPS; step++) {
            take(1 + random.nextInt(1 << random.nextInt(8, 17)));
            Taken oldest = step < 2 ? null : taken.poll();
            if (oldest != null) {
                giveBack(oldest);
            }
            if (random.nextInt(500) == 0) {
                pool.tick(Long.MAX_VALUE);
            }
        }
    }

    private void take(long bytes) {
        Object owner = new Object();
        Block block = pool.take(bytes, owner);
        if (block == null) {
            block = grow(bytes, owner);
        }
        fromArenas.addAndGet(block.segment.arena != null ? 1 : 0);
        Taken mine = new Taken(block, owner, block.address(), block.address() + bytes);
        mark(mine, 1);
        taken.add(mine);
    }

    private Block grow(long bytes, Object owner) {
        long size = pool.reserve(SizeClass.SMALL_SEGMENT, SizeClass.SMALL_SEGMENT);
        return pool.add(new Owned(nextAddress.addAndGet(size), () -> {}), size, bytes, owner);
    }

    private void giveBack(Taken block) {
        mark(block, 0);
        pool.giveBack(block.block, block.owner, false);
        pool.giveBack(block.block, block.owner, false);
    }

    private void mark(Taken block, int inUse) {
        for (long page = block.start; page < block.end; page += 256) {
            if (pagesInUse.getAndSet((int) (page / 256), inUse) == inUse) {
                throw new AssertionError("Two owners have " + page);
            }
        }
    }
}
