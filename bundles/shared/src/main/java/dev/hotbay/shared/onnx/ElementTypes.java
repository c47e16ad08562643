package dev.hotbay.shared.onnx;

import static java.util.Map.entry;

import dev.hotbay.dlpack.DataType;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The numbers of {@code TensorProto.DataType}. */
public final class ElementTypes {
    /** The one type that is no run of numbers. */
    public static final int STRING = 8;

    private static final Map<Integer, DataType> TYPES = Map.ofEntries(
            entry(1, DataType.FLOAT32),
            entry(2, DataType.UINT8),
            entry(3, DataType.INT8),
            entry(4, DataType.UINT16),
            entry(5, DataType.INT16),
            entry(6, DataType.INT32),
            entry(7, DataType.INT64),
            entry(9, DataType.BOOL),
            entry(10, DataType.FLOAT16),
            entry(11, DataType.FLOAT64),
            entry(12, DataType.UINT32),
            entry(13, DataType.UINT64),
            entry(14, DataType.COMPLEX64),
            entry(15, DataType.COMPLEX128),
            entry(16, DataType.BFLOAT16),
            entry(17, DataType.FLOAT8_E4M3FN),
            entry(18, DataType.FLOAT8_E4M3FNUZ),
            entry(19, DataType.FLOAT8_E5M2),
            entry(20, DataType.FLOAT8_E5M2FNUZ),
            entry(21, DataType.of("uint4")),
            entry(22, DataType.of("int4")),
            entry(23, DataType.FLOAT4_E2M1FN),
            entry(24, DataType.FLOAT8_E8M0FNU),
            entry(25, DataType.of("uint2")),
            entry(26, DataType.of("int2")));
    private static final Map<DataType, Integer> CODES =
            TYPES.entrySet().stream().collect(Collectors.toUnmodifiableMap(Map.Entry::getValue, Map.Entry::getKey));

    private ElementTypes() {}

    public static Optional<DataType> type(int code) {
        return Optional.ofNullable(TYPES.get(code));
    }

    /** Throws {@link IllegalArgumentException} for a type that ONNX lacks. */
    public static int code(DataType type) {
        Integer code = CODES.get(type);
        if (code == null) {
            throw new IllegalArgumentException("ONNX has no tensors of " + type + ". Convert it first.");
        }
        return code;
    }
}
