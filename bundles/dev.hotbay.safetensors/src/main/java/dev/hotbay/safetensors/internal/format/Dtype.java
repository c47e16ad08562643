package dev.hotbay.safetensors.internal.format;

import dev.hotbay.dlpack.DataType;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The format's data types, under the names that a header gives them. */
@SuppressWarnings("ImmutableEnumChecker") // DataType is a record of three numbers.
enum Dtype {
    BOOL(DataType.BOOL),
    F4(DataType.FLOAT4_E2M1FN),
    F6_E2M3(DataType.FLOAT6_E2M3FN),
    F6_E3M2(DataType.FLOAT6_E3M2FN),
    U8(DataType.UINT8),
    I8(DataType.INT8),
    F8_E5M2(DataType.FLOAT8_E5M2),
    F8_E4M3(DataType.FLOAT8_E4M3FN),
    F8_E8M0(DataType.FLOAT8_E8M0FNU),
    F8_E4M3FNUZ(DataType.FLOAT8_E4M3FNUZ),
    F8_E5M2FNUZ(DataType.FLOAT8_E5M2FNUZ),
    I16(DataType.INT16),
    U16(DataType.UINT16),
    F16(DataType.FLOAT16),
    BF16(DataType.BFLOAT16),
    I32(DataType.INT32),
    U32(DataType.UINT32),
    F32(DataType.FLOAT32),
    C64(DataType.COMPLEX64),
    F64(DataType.FLOAT64),
    I64(DataType.INT64),
    U64(DataType.UINT64);

    private static final Map<String, Dtype> BY_NAME = new HashMap<>();

    static {
        for (Dtype dtype : values()) {
            BY_NAME.put(dtype.name(), dtype);
        }
    }

    private final DataType dataType;

    Dtype(DataType dataType) {
        this.dataType = dataType;
    }

    DataType dataType() {
        return dataType;
    }

    static @Nullable Dtype named(String name) {
        return BY_NAME.get(name);
    }

    /** The format's type for one lane of an element. */
    static @Nullable Dtype ofLane(DataType type) {
        for (Dtype dtype : values()) {
            if (dtype.dataType.code() == type.code() && dtype.dataType.bits() == type.bits()) {
                return dtype;
            }
        }
        return null;
    }
}
