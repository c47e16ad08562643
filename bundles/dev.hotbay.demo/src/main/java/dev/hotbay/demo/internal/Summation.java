package dev.hotbay.demo.internal;

import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.shared.text.Sizes;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.Optional;

/** Gives each rank its tensors times rank + 1, sums them in place over the ranks, and checks every element. */
final class Summation {
    /** Values pass through the heap in pieces, so that a tensor of any size fits. */
    private static final int PIECE_BYTES = 1 << 20;

    private final Communicator world;
    private final Optional<Scaling> kernels;
    private final MemorySegment before = MemorySegment.ofArray(new byte[PIECE_BYTES]);
    private final MemorySegment after = MemorySegment.ofArray(new byte[PIECE_BYTES]);
    private int tensors;
    private long bytes;
    private double millis;

    private Summation(Communicator world, Optional<Scaling> kernels) {
        this.world = world;
        this.kernels = kernels;
    }

    static void run(Map<String, Tensor> tensors, Communicator world, Report report) throws IOException {
        Communicator.Route route = world.route();
        Report.check(route.vectorized() || !world.device().isHost(), "the host reduces with the Vector API");
        Summation summation = new Summation(world, Scaling.compile(world.device(), report));
        try {
            tensors.forEach((name, tensor) ->
                    FloatType.of(tensor.dataType()).ifPresent(type -> summation.sum(name, tensor, type)));
        } finally {
            summation.kernels.ifPresent(Scaling::close);
        }
        report.step(
                "All-reduced %d floating-point tensors (%s) in place over %s%s, in %.0f ms from a cold start: every sum is right, and no address moved.",
                summation.tensors,
                Sizes.format(summation.bytes),
                route.transport(),
                route.vectorized() ? " on the vector path" : "",
                summation.millis);
    }

    private void sum(String name, Tensor tensor, FloatType type) {
        try (Buffer values = tensor.asBuffer();
                Buffer original = world.device().allocate(values.byteSize())) {
            values.copyTo(original);
            scale(values, type);
            long address = tensor.address();
            world.barrier();
            long start = System.nanoTime();
            world.allReduce(tensor, ReduceOp.SUM);
            millis += Report.millisSince(start);
            Report.check(tensor.address() == address, name + " stays at its address");
            Report.check(isSum(values, original, type), name + " is the sum over the ranks");
        }
        tensors++;
        bytes += tensor.byteSize();
    }

    private void scale(Buffer values, FloatType type) {
        int factor = world.rank() + 1;
        if (kernels.isPresent()) {
            kernels.get().scale(values, type, factor);
            return;
        }
        for (long offset = 0; offset < values.byteSize(); offset += PIECE_BYTES) {
            MemorySegment piece = read(values, offset, before);
            for (long i = 0, count = type.count(piece); i < count; i++) {
                type.set(piece, i, type.get(piece, i) * factor);
            }
            values.write(offset, piece);
        }
    }

    /** With two ranks there is one addition, so its result is the same to the bit on any device. */
    private boolean isSum(Buffer values, Buffer original, FloatType type) {
        for (long offset = 0; offset < values.byteSize(); offset += PIECE_BYTES) {
            MemorySegment inputs = read(original, offset, before);
            MemorySegment sums = read(values, offset, after);
            for (long i = 0, count = type.count(sums); i < count; i++) {
                double input = type.get(inputs, i);
                if (Double.compare(type.get(sums, i) + 0.0, type.round(input + type.round(2 * input)) + 0.0) != 0) {
                    return false;
                }
            }
        }
        return true;
    }

    private static MemorySegment read(Buffer buffer, long offset, MemorySegment room) {
        MemorySegment piece = room.asSlice(0, Math.min(PIECE_BYTES, buffer.byteSize() - offset));
        buffer.read(offset, piece);
        return piece;
    }
}
