package dev.hotbay.engine.onnx.internal;

import dev.hotbay.model.spi.Operand;
import java.util.List;
import java.util.Map;

/**
 * What a runner needs to know of its session.
 *
 * @param session the {@code OrtSession}
 * @param memory the {@code OrtMemoryInfo} of all its operands
 * @param weights the caller's, which the library takes as further inputs
 */
record LoadedGraph(
        Environment environment,
        long session,
        long memory,
        List<String> inputs,
        Map<String, Operand> weights,
        List<String> outputs) {}
