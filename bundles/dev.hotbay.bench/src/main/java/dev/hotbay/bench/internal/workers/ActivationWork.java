package dev.hotbay.bench.internal.workers;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** Allocates the activations of batches of many lengths, and writes to each page. One call does every length. */
final class ActivationWork {
    private static final int HIDDEN = 4096;
    private static final int PAGE = 4096;

    private final Device device;
    private final long[] tokens;
    private long pages;

    private ActivationWork(Worker worker) {
        device = worker.device();
        tokens = worker.arguments.all("tokens").stream()
                .mapToLong(Long::parseLong)
                .toArray();
    }

    static void run(Worker worker) throws IOException {
        ActivationWork work = new ActivationWork(worker);
        long most = Arrays.stream(work.tokens).max().orElseThrow();
        try (Tensor kept = work.device.allocate(DataType.BFLOAT16, most, HIDDEN)) {
            Sampler sampler = worker.sampler()
                    .add("touch", calls -> kept.withSegment(memory -> work.touchAll(memory, calls)))
                    .add("hotbay", work::allocateAll);
            worker.runBesidePeers(sampler, () -> (double) work.pages);
        }
    }

    /** What is left if allocating costs nothing. */
    private void touchAll(MemorySegment memory, int calls) {
        for (int call = 0; call < calls; call++) {
            for (long count : tokens) {
                touch(memory.asSlice(0, DataType.BFLOAT16.byteSize(count * HIDDEN)));
            }
        }
    }

    private void allocateAll(int calls) {
        for (int call = 0; call < calls; call++) {
            pages = 0;
            for (long count : tokens) {
                try (Tensor activations = device.allocate(DataType.BFLOAT16, count, HIDDEN)) {
                    activations.withSegment(this::touch);
                }
            }
        }
    }

    private void touch(MemorySegment memory) {
        for (long at = 0; at < memory.byteSize(); at += PAGE) {
            memory.set(JAVA_BYTE, at, (byte) 1);
        }
        pages += memory.byteSize() / PAGE;
    }
}
