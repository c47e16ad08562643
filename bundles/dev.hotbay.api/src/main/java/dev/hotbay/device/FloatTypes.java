package dev.hotbay.device;

import dev.hotbay.dlpack.DataType;
import java.util.Set;

/** The types that a typed copy converts. */
final class FloatTypes {
    static final Set<DataType> WIDE = Set.of(DataType.FLOAT16, DataType.BFLOAT16, DataType.FLOAT32, DataType.FLOAT64);

    static final Set<DataType> BYTE = Set.of(
            DataType.FLOAT8_E3M4,
            DataType.FLOAT8_E4M3,
            DataType.FLOAT8_E4M3B11FNUZ,
            DataType.FLOAT8_E4M3FN,
            DataType.FLOAT8_E4M3FNUZ,
            DataType.FLOAT8_E5M2,
            DataType.FLOAT8_E5M2FNUZ,
            DataType.FLOAT8_E8M0FNU);

    private FloatTypes() {}
}
