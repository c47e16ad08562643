package dev.hotbay.bench.internal.workers;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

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
        worker.runBesidePeers(worker.sampler().add("hotbay", work::allocateAll), () -> (double) work.pages);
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
