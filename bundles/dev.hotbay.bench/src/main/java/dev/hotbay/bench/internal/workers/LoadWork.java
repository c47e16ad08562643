package dev.hotbay.bench.internal.workers;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.bench.internal.support.Native;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32;

/** A process's first load of a checkpoint, timed until every tensor is in hand. */
final class LoadWork {
    private static final int HUGE_PAGES = 14;

    private LoadWork() {}

    static void run(Worker worker) throws IOException {
        Checkpoints checkpoints = worker.service(Checkpoints.class);
        Device device = worker.device();
        Path file = Path.of(worker.arguments.text("file"));
        if (!device.isHost()) {
            device.allocate(1).close(); // Opening the vendor's context is no part of a load.
        }
        touchAndFree(Files.size(file) * 3 / 2);
        long heapBefore = Sampler.heapBytes();
        long start = System.nanoTime();
        try (Weights weights = checkpoints.load(file, device)) {
            var _ = weights.tensors();
            long nanos = System.nanoTime() - start;
            report(worker, weights, nanos, Sampler.heapBytes() - heapBefore);
        }
    }

    /** Prints the figure, if the bytes are right. */
    static void report(Worker worker, Weights weights, long nanos, long heapBytes) {
        CRC32 checksum = new CRC32();
        for (Tensor tensor : weights.tensors().values()) {
            checksum.update(tensor.toByteArray());
        }
        Worker.verify(checksum.getValue() == worker.arguments.number("checksum"), "the loaded bytes");
        System.out.print(Sampler.line("load", (double) nanos, (double) heapBytes));
        Sampler.note("route", weights.route().toString());
    }

    /** A hypervisor may have taken idle pages back, and fetching them again would swamp any loader's own time. */
    private static void touchAndFree(long bytes) {
        MethodHandle advise = Native.libc("madvise", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT));
        MethodHandle allocate = Native.libc("valloc", FunctionDescriptor.of(ADDRESS, JAVA_LONG));
        MethodHandle free = Native.libc("free", FunctionDescriptor.ofVoid(ADDRESS));
        try {
            MemorySegment memory = (MemorySegment) allocate.invokeExact(bytes);
            if (memory.address() != 0) {
                int _ = (int) advise.invokeExact(memory.address(), bytes, HUGE_PAGES);
                memory.reinterpret(bytes).fill((byte) 1);
                free.invokeExact(memory);
            }
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }
}
