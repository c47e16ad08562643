package dev.hotbay.demo.internal;

import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.collective.Communicator;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;

/** A small model of random weights, in every floating-point type that collectives reduce. */
final class Sample {
    private static final int LONGEST_PATH = 4096;
    private static final int WIDTH = 256;

    private Sample() {}

    /** Rank 0 writes the sample, and tells the others where it is. */
    static Path share(Path file, Checkpoints checkpoints, Communicator world) {
        try (Tensor path = world.device().allocate(DataType.UINT8, LONGEST_PATH)) {
            if (world.rank() == 0) {
                write(file, checkpoints, world.device());
                path.write(Arrays.copyOf(file.toString().getBytes(StandardCharsets.UTF_8), LONGEST_PATH));
            }
            world.broadcast(path, 0);
            return Path.of(MemorySegment.ofArray(path.toByteArray()).getString(0));
        }
    }

    private static void write(Path file, Checkpoints checkpoints, Device device) {
        SplittableRandom random = new SplittableRandom(1);
        Map<String, Tensor> tensors = new LinkedHashMap<>();
        try {
            for (FloatType type : FloatType.values()) {
                Tensor weight = device.allocate(type.dataType(), WIDTH, WIDTH);
                tensors.put("layers." + tensors.size() + ".weight", weight);
                MemorySegment values = MemorySegment.ofArray(new byte[Math.toIntExact(weight.byteSize())]);
                for (int i = 0; i < WIDTH * WIDTH; i++) {
                    type.set(values, i, random.nextGaussian());
                }
                weight.write(values);
            }
            checkpoints.save(file, tensors, Map.of());
        } finally {
            tensors.values().forEach(Tensor::close);
        }
    }
}
