package dev.hotbay.bench.internal.workers;

import dev.hotbay.device.Buffer;
import dev.hotbay.pinned.PinnedPool;
import io.netty.buffer.AdaptiveByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import io.netty.util.concurrent.DefaultEventExecutor;
import io.netty.util.concurrent.EventExecutor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;

/** Takes a buffer and gives it back. Everyone runs on Netty's event loops, as only there does it use all its caches. */
final class PoolWork {
    private static final int SIZES = 1024;
    private static final int SMALLEST = 4 << 10;
    private static final int OCTAVES = 8;
    private static final int HELD = 32;

    /** As many in each octave from 4 KiB to 1 MiB. */
    private final int[] sizes = new SplittableRandom(1)
            .doubles(SIZES, 0, OCTAVES)
            .mapToInt(octave -> (int) (SMALLEST * Math.pow(2, octave)))
            .toArray();

    private PoolWork() {}

    static void run(Worker worker) throws Exception {
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
        PinnedPool pool = worker.deviceService(PinnedPool.class);
        ByteBufAllocator adaptive = new AdaptiveByteBufAllocator(true);
        ByteBufAllocator pooled = new PooledByteBufAllocator(true);
        PoolWork work = new PoolWork();
        List<EventExecutor> loops = List.of(new DefaultEventExecutor(), new DefaultEventExecutor());
        try {
            for (int threads = 1; threads <= loops.size(); threads++) {
                List<EventExecutor> used = loops.subList(0, threads);
                worker.sampler()
                        .add("hotbay-" + threads, on(used, calls -> work.cycle(pool, calls)), () -> work.verify(pool))
                        .add("adaptive-" + threads, on(used, calls -> work.cycleAdaptive(adaptive, calls)))
                        .add("pooled-" + threads, on(used, calls -> work.cyclePooled(pooled, calls)))
                        .run();
            }
        } finally {
            loops.forEach(loop -> {
                var _ = loop.shutdownGracefully(0, 0, TimeUnit.SECONDS);
            });
        }
    }

    /** The threads share a batch's calls, so a time is the inverse of their joint rate. */
    private static Sampler.Batch on(List<EventExecutor> loops, IntConsumer batch) {
        return calls -> {
            List<Future<?>> running = new ArrayList<>();
            for (int index = 0; index < loops.size(); index++) {
                int share = (calls + index) / loops.size();
                running.add(loops.get(index).submit(() -> batch.accept(share)));
            }
            for (Future<?> each : running) {
                each.get();
            }
        };
    }

    private void cycle(PinnedPool pool, int calls) {
        for (int call = 0; call < calls; call++) {
            int size = sizes[call % SIZES];
            try (Buffer buffer = pool.acquire(size)) {
                Worker.verify(buffer.byteSize() == size, "a buffer's size");
            }
        }
    }

    // Each allocator has a loop of its own, so that the compiler sees one type in it, as in an application.
    private void cycleAdaptive(ByteBufAllocator allocator, int calls) {
        for (int call = 0; call < calls; call++) {
            int size = sizes[call % SIZES];
            ByteBuf buffer = allocator.directBuffer(size);
            Worker.verify(buffer.capacity() == size && buffer.release(), "a buffer's size");
        }
    }

    private void cyclePooled(ByteBufAllocator allocator, int calls) {
        for (int call = 0; call < calls; call++) {
            int size = sizes[call % SIZES];
            ByteBuf buffer = allocator.directBuffer(size);
            Worker.verify(buffer.capacity() == size && buffer.release(), "a buffer's size");
        }
    }

    private void verify(PinnedPool pool) {
        List<Buffer> held = Arrays.stream(sizes, 0, HELD)
                .mapToObj(pool::acquire)
                .sorted(Comparator.comparingLong(Buffer::address))
                .toList();
        long end = 0;
        for (Buffer buffer : held) {
            Worker.verify(buffer.isPinned() && buffer.address() >= end, "pinned buffers overlap");
            end = buffer.address() + buffer.byteSize();
        }
        held.forEach(Buffer::close);
    }
}
