package dev.hotbay.engine.onnx.internal;

import dev.hotbay.dlpack.DataType;
import dev.hotbay.engine.onnx.internal.capi.Api;
import dev.hotbay.engine.onnx.internal.capi.Ort;
import dev.hotbay.engine.onnx.internal.capi.Slot;
import dev.hotbay.engine.onnx.internal.capi.TensorTypes;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.TensorSpec;
import dev.hotbay.model.TensorSpec.Axis;
import dev.hotbay.shared.onnx.ElementTypes;
import dev.hotbay.shared.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Asks a session for its inputs or its outputs. */
enum Signature {
    INPUTS("input", Ort.SESSION_GET_INPUT_COUNT, Ort.SESSION_GET_INPUT_NAME, Ort.SESSION_GET_INPUT_TYPE_INFO),
    OUTPUTS("output", Ort.SESSION_GET_OUTPUT_COUNT, Ort.SESSION_GET_OUTPUT_NAME, Ort.SESSION_GET_OUTPUT_TYPE_INFO);

    private final String role;

    @SuppressWarnings("ImmutableEnumChecker") // A slot is immutable.
    private final Slot count, name, type;

    Signature(String role, Slot count, Slot name, Slot type) {
        this.role = role;
        this.count = count;
        this.name = name;
        this.type = type;
    }

    /** Throws {@link ModelException} if one is no tensor of a type that Hotbay has. */
    List<TensorSpec> of(Api api, long session) {
        List<TensorSpec> specs = new ArrayList<>();
        for (long index = 0, all = api.get(count, session); index < all; index++) {
            try (Cleanup cleanup = new Cleanup(api)) {
                long text = api.get(name, session, index, api.get(Ort.GET_ALLOCATOR_WITH_DEFAULT_OPTIONS));
                cleanup.add(() -> api.free(text));
                long info = cleanup.own(Ort.RELEASE_TYPE_INFO, api.get(type, session, index));
                specs.add(describe(api, NativeMemory.string(text), info));
            }
        }
        return List.copyOf(specs);
    }

    private TensorSpec describe(Api api, String value, long info) {
        int kind = (int) api.get(Ort.GET_ONNX_TYPE_FROM_TYPE_INFO, info);
        if (kind != Ort.ONNX_TYPE_TENSOR) {
            throw unfit(
                    value,
                    switch (kind) {
                        case Ort.ONNX_TYPE_SEQUENCE -> "a sequence";
                        case Ort.ONNX_TYPE_MAP -> "a map";
                        case Ort.ONNX_TYPE_SPARSETENSOR -> "a sparse tensor";
                        case Ort.ONNX_TYPE_OPTIONAL -> "an optional value";
                        default -> "an opaque value";
                    });
        }
        long tensor = api.get(Ort.CAST_TYPE_INFO_TO_TENSOR_INFO, info);
        int code = (int) api.get(Ort.GET_TENSOR_ELEMENT_TYPE, tensor);
        DataType elements = TensorTypes.type(code)
                .orElseThrow(() -> unfit(
                        value,
                        code == ElementTypes.STRING
                                ? "a tensor of strings"
                                : "a tensor of ONNX Runtime's type " + code));
        boolean hasShape = api.function(Ort.TENSOR_TYPE_AND_SHAPE_HAS_SHAPE).call(tensor) != 0;
        return new TensorSpec(value, elements, hasShape ? Optional.of(axes(api, tensor)) : Optional.empty());
    }

    private static List<Axis> axes(Api api, long tensor) {
        int rank = (int) api.get(Ort.GET_DIMENSIONS_COUNT, tensor);
        try (Scratch sizes = Scratch.take((long) rank * Long.BYTES);
                Scratch names = Scratch.take((long) rank * Long.BYTES)) {
            api.call(Ort.GET_DIMENSIONS, tensor, sizes.address(), rank);
            api.call(Ort.GET_SYMBOLIC_DIMENSIONS, tensor, names.address(), rank);
            List<Axis> axes = new ArrayList<>();
            for (int axis = 0; axis < rank; axis++) {
                axes.add(new Axis(
                        Math.max(Axis.DYNAMIC, Api.element(sizes.address(), axis)),
                        NativeMemory.string(Api.element(names.address(), axis))));
            }
            return axes;
        }
    }

    private ModelException unfit(String value, String found) {
        return new ModelException(("Its %s '%s' is %s, where a dense tensor of numbers or booleans is expected. Export"
                        + " the model with such tensors only: tokenise text outside it, and leave out ZipMap.")
                .formatted(role, Text.printable(value, 200), found));
    }
}
