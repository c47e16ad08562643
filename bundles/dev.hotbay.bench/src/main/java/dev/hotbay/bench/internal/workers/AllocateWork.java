package dev.hotbay.bench.internal.workers;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.bench.internal.support.Native;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Map;
import java.util.function.LongFunction;

/** Takes and gives back device and pinned memory, from Hotbay's pools and from the vendor's allocators. */
final class AllocateWork {
    private AllocateWork() {}

    static void run(Worker worker) {
        Device device = worker.device();
        long bytes = worker.arguments.number("bytes");
        Sampler sampler = worker.sampler()
                .add("hotbay-device", cycle(device::allocate, bytes))
                .add("hotbay-pinned", cycle(device::allocatePinned, bytes));
        Map<String, Allocator> allocators = switch (device.kind()) {
            case "cuda" ->
                Map.of(
                        "device", new Allocator("libcuda.so", "cuMemAlloc_v2", "cuMemFree_v2"),
                        "pinned", new Allocator("libcuda.so", "cuMemHostAlloc", "cuMemFreeHost"));
            case "rocm" ->
                Map.of(
                        "device", new Allocator("libamdhip64.so", "hipMalloc", "hipFree"),
                        "pinned", new Allocator("libamdhip64.so", "hipHostMalloc", "hipHostFree"));
            case "ascend" ->
                Map.of(
                        "device", new Allocator("libascendcl.so", "aclrtMalloc", "aclrtFree"),
                        "pinned", new Allocator("libascendcl.so", "aclrtMallocHost", "aclrtFreeHost"));
            default -> Map.of();
        };
        if (allocators.isEmpty()) {
            Sampler.note("absent", "Only the allocators of CUDA, ROCm and Ascend are known.");
        }
        allocators.forEach((memory, allocator) -> {
            Sampler.note("peer-" + memory, allocator.allocate);
            sampler.add("peer-" + memory, allocator.cycle(bytes));
        });
        device.runForeign(sampler::run);
    }

    private static Sampler.Batch cycle(LongFunction<Buffer> pool, long bytes) {
        return calls -> {
            for (int call = 0; call < calls; call++) {
                try (Buffer buffer = pool.apply(bytes)) {
                    Worker.verify(buffer.address() != 0 && buffer.byteSize() == bytes, "an allocation");
                }
            }
        };
    }

    private record Allocator(String library, String allocate, String free) {
        Sampler.Batch cycle(long bytes) {
            SymbolLookup symbols = Native.loaded(library);
            // The third argument is a set of flags, which the functions that have none never look at.
            MethodHandle take = Native.function(symbols, allocate, ADDRESS, JAVA_LONG, JAVA_INT);
            MethodHandle give = Native.function(symbols, free, JAVA_LONG);
            MemorySegment out = Arena.ofAuto().allocate(JAVA_LONG);
            return calls -> {
                for (int call = 0; call < calls; call++) {
                    Native.check((int) take.invokeExact(out, bytes, 0));
                    Worker.verify(out.get(JAVA_LONG, 0) != 0, "an allocation");
                    Native.check((int) give.invokeExact(out.get(JAVA_LONG, 0)));
                }
            };
        }
    }
}
