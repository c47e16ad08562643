package dev.hotbay.engine.onnx.internal.capi;

import dev.hotbay.dlpack.DataType;
import dev.hotbay.shared.onnx.ElementTypes;
import java.util.Optional;

/**
 * {@code ONNXTensorElementDataType}. It has ONNX's own numbers, but that float8_e8m0, which it gained later, comes after
 * the two-bit integers and not before them.
 */
public final class TensorTypes {
    private static final int ONNX_E8M0 = 24;
    private static final int ORT_E8M0 = 26;

    private TensorTypes() {}

    public static Optional<DataType> type(int code) {
        return ElementTypes.type(code == ORT_E8M0 ? ONNX_E8M0 : code < ONNX_E8M0 ? code : code + 1);
    }

    public static int code(DataType type) {
        int code = ElementTypes.code(type);
        return code == ONNX_E8M0 ? ORT_E8M0 : code < ONNX_E8M0 ? code : code - 1;
    }
}
