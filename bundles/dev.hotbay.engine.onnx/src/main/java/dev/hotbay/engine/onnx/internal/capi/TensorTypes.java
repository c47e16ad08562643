package dev.hotbay.engine.onnx.internal.capi;

import dev.hotbay.dlpack.DataType;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.onnx.ElementTypes;
import java.util.Optional;

/**
 * {@code ONNXTensorElementDataType}. It has ONNX's own numbers, but that float8_e8m0, which it gained later, comes after
 * the two-bit integers and not before them.
 */
public final class TensorTypes {
    private static final int ONNX_E8M0 = 24;
    private static final int ORT_INT2 = 25;
    private static final int ORT_E8M0 = 26;

    private TensorTypes() {}

    public static Optional<DataType> type(int code) {
        return ElementTypes.type(code == ORT_E8M0 ? ONNX_E8M0 : code < ONNX_E8M0 ? code : code + 1);
    }

    /**
     * The number with which to make a tensor. For the three types in dispute, 1.29 reports the enumeration's numbers
     * but takes ONNX's, so the library is asked what it makes of one.
     */
    public static int code(DataType type, Api api) {
        int code = ElementTypes.code(type);
        if (code < ONNX_E8M0 || reported(api, ORT_INT2) != ORT_INT2) {
            return code;
        }
        return code == ONNX_E8M0 ? ORT_E8M0 : code - 1;
    }

    private static int reported(Api api, int code) {
        long scalar =
                api.get(Ort.CREATE_TENSOR_AS_ORT_VALUE, api.get(Ort.GET_ALLOCATOR_WITH_DEFAULT_OPTIONS), 0, 0, code);
        try (Scratch out = Scratch.take(3 * Long.BYTES)) {
            long words = out.address();
            api.call(Ort.GET_TENSOR_ELEMENT_TYPE_AND_SHAPE_DATA_REFERENCE, scalar, words, words + 8, words + 16);
            return out.getInt(0);
        } finally {
            api.release(Ort.RELEASE_VALUE, scalar);
        }
    }
}
