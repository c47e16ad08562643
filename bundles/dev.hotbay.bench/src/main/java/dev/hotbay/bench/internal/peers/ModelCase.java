package dev.hotbay.bench.internal.peers;

import java.util.List;
import java.util.stream.LongStream;

/** A model's request, which both sides make alike. All outputs are of float32. */
public record ModelCase(int threads, List<Value> inputs, List<Value> outputs) {
    private static final int TOKENS = 32;

    /** One frame of Silero, or a sentence for MiniLM from each of four threads. */
    public static ModelCase named(String name) {
        return name.equals("small")
                ? new ModelCase(
                        1,
                        List.of(
                                Value.floats("input", 1, 576),
                                Value.floats("state", 2, 1, 128),
                                Value.longs("sr", 16_000)),
                        List.of(Value.floats("output", 1, 1), Value.floats("stateN", 2, 1, 128)))
                : new ModelCase(
                        4,
                        List.of(
                                Value.longs("input_ids", 2000, 1, TOKENS),
                                Value.longs("attention_mask", 1, 1, TOKENS),
                                Value.longs("token_type_ids", 0, 1, TOKENS)),
                        List.of(Value.floats("last_hidden_state", 1, TOKENS, 384)));
    }

    /** One number that differs if the outputs do. */
    public static double digest(float[] values) {
        double sum = 0;
        for (int index = 0; index < values.length; index++) {
            sum += Math.abs(values[index]) * (1.0 + index % 7);
        }
        return sum;
    }

    /**
     * An input or output.
     *
     * @param each what every element of an int64 tensor is; negative for a tensor of float32
     */
    public record Value(String name, long each, List<Long> sizes) {
        static Value floats(String name, long... shape) {
            return longs(name, -1, shape);
        }

        static Value longs(String name, long each, long... shape) {
            return new Value(name, each, LongStream.of(shape).boxed().toList());
        }

        public boolean isFloat() {
            return each < 0;
        }

        public long[] shape() {
            return sizes.stream().mapToLong(Long::longValue).toArray();
        }

        public int count() {
            return Math.toIntExact(LongStream.of(shape()).reduce(1, Math::multiplyExact));
        }

        public long[] asLongs() {
            return LongStream.generate(() -> each).limit(count()).toArray();
        }

        public float[] asFloats() {
            float[] wave = new float[count()];
            for (int index = 0; index < wave.length; index++) {
                wave[index] = (float) Math.sin(index / 10.0) / 4;
            }
            return wave;
        }
    }
}
