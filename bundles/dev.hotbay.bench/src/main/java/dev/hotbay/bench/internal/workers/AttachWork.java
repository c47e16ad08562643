package dev.hotbay.bench.internal.workers;

import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;

/** A process's first attach to another's weights, timed until it has read from every page. */
final class AttachWork {
    private static final int PAGE = 4096;

    private long sum;

    private AttachWork() {}

    /** The other process, which stays until it is ended. */
    static void share(Worker worker) throws InterruptedException {
        Path file = Path.of(worker.arguments.text("file"));
        try (Weights weights = worker.service(Checkpoints.class)
                        .load(file, worker.device(), LoadPlan.all().shareable());
                var _ = weights.share(worker.arguments.text("name"))) {
            IO.println("ready");
            new CountDownLatch(1).await();
        }
    }

    static void run(Worker worker) {
        Checkpoints checkpoints = worker.service(Checkpoints.class);
        Device device = worker.device();
        AttachWork work = new AttachWork();
        long heapBefore = Sampler.heapBytes();
        long start = System.nanoTime();
        try (Weights weights = checkpoints.attach(worker.arguments.text("name"), device)) {
            for (Tensor tensor : weights.tensors().values()) {
                tensor.withSegment(work::touch);
            }
            long nanos = System.nanoTime() - start;
            LoadWork.report(worker, weights, nanos, Sampler.heapBytes() - heapBefore);
            Sampler.note("sum", String.valueOf(work.sum)); // Keeps the reads from being compiled away.
        }
    }

    /** Through a byte buffer: until they are compiled, a segment's accessors would take longer than the attach. */
    private void touch(MemorySegment memory) {
        ByteBuffer bytes = memory.asByteBuffer();
        for (int at = 0, end = bytes.limit(); at < end; at += PAGE) {
            sum += bytes.get(at);
        }
    }
}
