package dev.hotbay.engine.onnx.internal;

import dev.hotbay.engine.onnx.internal.capi.Ort;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.model.spi.Operand;
import java.lang.foreign.MemorySegment;

/** Runs on the processor, in one call. */
final class HostRunner extends OnnxRunner {
    HostRunner(LoadedGraph graph) {
        super(graph);
    }

    @Override
    void execute() {
        api.call(
                Ort.RUN,
                graph.session(),
                options,
                feeds.names(),
                feeds.values(),
                feeds.count(),
                fetches.names(),
                fetches.count(),
                fetches.values());
    }

    @Override
    void copy(Operand source, Operand target) {
        MemorySegment all = NativeMemory.ALL;
        MemorySegment.copy(
                all, source.address(), all, target.address(), source.layout().byteSize());
    }
}
