package dev.hotbay.bench.internal.workers;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.bench.internal.support.Native;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.CopyRange;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Gathers blocks of a paged cache in one awaited call, beside a loop in C between the same two buffers. */
final class GatherWork {
    private static final int BLOCKS = 512;
    private static final long BLOCK_BYTES = 8 << 10;

    /** The cache has this many blocks for each one that is wanted. */
    private static final int SPREAD = 8;

    private GatherWork() {}

    static void run(Worker worker) {
        Device device = worker.device();
        long[] offsets = new SplittableRandom(1)
                .longs(0, BLOCKS * SPREAD)
                .distinct()
                .limit(BLOCKS)
                .map(block -> block * BLOCK_BYTES)
                .toArray();
        List<CopyRange> ranges = IntStream.range(0, BLOCKS)
                .mapToObj(block -> new CopyRange(offsets[block], block * BLOCK_BYTES, BLOCK_BYTES))
                .toList();
        try (Arena arena = Arena.ofConfined();
                DeviceStream stream = device.newStream();
                Buffer cache = device.upload(CopyWork.noise(BLOCKS * SPREAD * BLOCK_BYTES));
                Buffer chunk = device.allocateZeroed(BLOCKS * BLOCK_BYTES)) {
            Runnable check = () -> verify(cache.segment(), chunk.segment(), ranges);
            Sampler.Batch hotbay = calls -> {
                for (int call = 0; call < calls; call++) {
                    stream.copy(cache, chunk, ranges).await();
                }
            };
            Sampler sampler = worker.sampler().add("hotbay", hotbay, check);
            worker.arguments.find("library").ifPresent(library -> {
                SymbolLookup symbols = SymbolLookup.libraryLookup(Path.of(library), arena);
                MethodHandle gather =
                        Native.function(symbols, "gather", JAVA_LONG, JAVA_LONG, ADDRESS, JAVA_LONG, JAVA_LONG);
                MemorySegment from = arena.allocateFrom(JAVA_LONG, offsets);
                Sampler.Batch loop = calls -> {
                    for (int call = 0; call < calls; call++) {
                        Native.check((int)
                                gather.invokeExact(chunk.address(), cache.address(), from, (long) BLOCKS, BLOCK_BYTES));
                    }
                };
                sampler.add("peer", loop, check);
            });
            sampler.run();
        }
    }

    private static void verify(MemorySegment cache, MemorySegment chunk, List<CopyRange> ranges) {
        for (CopyRange range : ranges) {
            MemorySegment block = chunk.asSlice(range.targetOffset(), BLOCK_BYTES);
            Worker.verify(block.mismatch(cache.asSlice(range.sourceOffset(), BLOCK_BYTES)) < 0, "a gathered block");
        }
        chunk.fill((byte) 0);
    }
}
