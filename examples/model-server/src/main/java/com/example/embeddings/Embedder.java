package com.example.embeddings;

import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.model.Model;
import dev.hotbay.model.Outputs;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;

/** Turns a sentence's tokens into a vector of length 1. Any number of threads may call, also during a swap. */
record Embedder(Model model) {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    float[] embed(long[] tokens) {
        long[] ones = new long[tokens.length];
        Arrays.fill(ones, 1);
        try (Tensor ids = row(tokens);
                Tensor mask = row(ones);
                Tensor types = row(new long[tokens.length]);
                Outputs outputs = model.run(
                        Map.of("input_ids", ids, "attention_mask", mask, "token_type_ids", types), Map.of(), TIMEOUT)) {
            return pool(outputs.tensor("last_hidden_state").toFloatArray(), tokens.length);
        }
    }

    private Tensor row(long[] values) {
        Tensor row = model.device().allocate(DataType.INT64, 1, values.length);
        row.write(values);
        return row;
    }

    /** The direction of the mean of the tokens' vectors. */
    private static float[] pool(float[] states, int tokens) {
        float[] sum = new float[states.length / tokens];
        for (int at = 0; at < states.length; at++) {
            sum[at % sum.length] += states[at];
        }
        double squares = 0;
        for (float value : sum) {
            squares += value * value;
        }
        for (int at = 0; at < sum.length; at++) {
            sum[at] /= (float) Math.sqrt(squares);
        }
        return sum;
    }
}
