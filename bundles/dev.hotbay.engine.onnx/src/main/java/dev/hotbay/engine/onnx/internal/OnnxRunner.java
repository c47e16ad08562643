package dev.hotbay.engine.onnx.internal;

import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.engine.onnx.internal.callback.Allocators;
import dev.hotbay.engine.onnx.internal.capi.Api;
import dev.hotbay.engine.onnx.internal.capi.Ort;
import dev.hotbay.engine.onnx.internal.capi.TensorTypes;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.spi.Operand;
import dev.hotbay.model.spi.Run;
import dev.hotbay.model.spi.Runner;
import dev.hotbay.shared.text.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** What runs on the host and on a device share: operands in, and the library's new tensors out. */
abstract sealed class OnnxRunner implements Runner permits HostRunner, CudaRunner {
    final LoadedGraph graph;
    final Api api;
    final Values feeds;
    final Values fetches;
    final long options;

    /** For each output, the input or weight of the same name, else -1. The library does not write such an output. */
    private final int[] passedThrough;

    OnnxRunner(LoadedGraph graph) {
        this.graph = graph;
        api = graph.environment().api();
        List<String> fed = new ArrayList<>(graph.inputs());
        fed.addAll(graph.weights().keySet());
        passedThrough = graph.outputs().stream().mapToInt(fed::indexOf).toArray();
        feeds = new Values(api, graph.memory(), fed);
        fetches = new Values(api, graph.memory(), graph.outputs());
        for (int index = graph.inputs().size(); index < fed.size(); index++) {
            feeds.wrap(index, graph.weights().get(fed.get(index)));
        }
        options = api.get(Ort.CREATE_RUN_OPTIONS);
    }

    /** Runs the session on the feeds, and leaves a value in each fetch that is null. */
    abstract void execute();

    /** Copies between two operands of one size. */
    abstract void copy(Operand source, Operand target);

    @Override
    public final void run(Run run) {
        for (int index = 0; index < graph.inputs().size(); index++) {
            feeds.wrap(index, run.input(index));
        }
        for (int index = 0; index < fetches.count(); index++) {
            fetches.wrap(index, passedThrough[index] < 0 ? run.output(index) : null);
        }
        try {
            Allocators.charging(run, () -> {
                execute();
                return run;
            });
            for (int index = 0; index < fetches.count(); index++) {
                if (fetches.operand(index) == null) {
                    deliver(run, index);
                }
            }
        } finally {
            for (int index = 0; index < fetches.count(); index++) {
                if (fetches.operand(index) == null) {
                    fetches.release(index);
                }
            }
        }
    }

    @Override
    public final void cancel() {
        api.call(Ort.RUN_OPTIONS_SET_TERMINATE, options);
    }

    @Override
    public final void close() {
        feeds.close();
        fetches.close();
        api.release(Ort.RELEASE_RUN_OPTIONS, options);
    }

    private void deliver(Run run, int index) {
        Operand value = passedThrough[index] < 0
                ? read(fetches.value(index))
                : Objects.requireNonNull(feeds.operand(passedThrough[index]));
        Operand target = run.output(index);
        if (target == null) {
            run.setOutput(index, value, graph.environment().allocators().blockAt(value.address()));
        } else if (Arrays.equals(value.layout().shape(), target.layout().shape())) {
            copy(value, target);
        } else {
            throw new ModelException("The output '%s' has the shape %s, and the tensor given for it has %s."
                    .formatted(
                            Text.printable(graph.outputs().get(index), 200),
                            Arrays.toString(value.layout().shape()),
                            Arrays.toString(target.layout().shape())));
        }
    }

    private Operand read(long value) {
        try (Scratch out = Scratch.take(4 * Long.BYTES)) {
            long words = out.address();
            api.call(Ort.GET_TENSOR_ELEMENT_TYPE_AND_SHAPE_DATA_REFERENCE, value, words, words + 8, words + 16);
            api.call(Ort.GET_TENSOR_MUTABLE_DATA, value, words + 24);
            DataType type = TensorTypes.type(out.getInt(0)).orElseThrow();
            long[] shape = new long[out.getInt(16)];
            for (int axis = 0; axis < shape.length; axis++) {
                shape[axis] = Api.element(out.getLong(8), axis);
            }
            return new Operand(out.getLong(24), Layout.dense(type, shape));
        }
    }
}
