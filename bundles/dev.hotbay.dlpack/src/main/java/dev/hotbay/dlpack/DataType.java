package dev.hotbay.dlpack;

/**
 * DLPack's {@code DLDataType}: the type of a tensor's elements, in native byte order.
 *
 * @param code the {@code DLDataTypeCode}
 * @param bits the width of one lane
 * @param lanes how many values an element holds; 1 except for vector types
 */
public record DataType(int code, int bits, int lanes) {
    /** A signed integer of 8 bits. */
    public static final DataType INT8 = new DataType(0, 8, 1);
    /** A signed integer of 16 bits. */
    public static final DataType INT16 = new DataType(0, 16, 1);
    /** A signed integer of 32 bits. */
    public static final DataType INT32 = new DataType(0, 32, 1);
    /** A signed integer of 64 bits. */
    public static final DataType INT64 = new DataType(0, 64, 1);
    /** An unsigned integer of 8 bits. */
    public static final DataType UINT8 = new DataType(1, 8, 1);
    /** An unsigned integer of 16 bits. */
    public static final DataType UINT16 = new DataType(1, 16, 1);
    /** An unsigned integer of 32 bits. */
    public static final DataType UINT32 = new DataType(1, 32, 1);
    /** An unsigned integer of 64 bits. */
    public static final DataType UINT64 = new DataType(1, 64, 1);
    /** IEEE 754 binary16. */
    public static final DataType FLOAT16 = new DataType(2, 16, 1);
    /** IEEE 754 binary32. */
    public static final DataType FLOAT32 = new DataType(2, 32, 1);
    /** IEEE 754 binary64. */
    public static final DataType FLOAT64 = new DataType(2, 64, 1);
    /** An opaque handle, whose meaning the peers agree on. */
    public static final DataType HANDLE64 = new DataType(3, 64, 1);
    /** The upper half of a binary32. */
    public static final DataType BFLOAT16 = new DataType(4, 16, 1);
    /** A real and an imaginary binary16. */
    public static final DataType COMPLEX32 = new DataType(5, 32, 1);
    /** A real and an imaginary binary32. */
    public static final DataType COMPLEX64 = new DataType(5, 64, 1);
    /** A real and an imaginary binary64. */
    public static final DataType COMPLEX128 = new DataType(5, 128, 1);
    /** A truth value in one byte. */
    public static final DataType BOOL = new DataType(6, 8, 1);
    /** The 8-bit float E3M4. */
    public static final DataType FLOAT8_E3M4 = new DataType(7, 8, 1);
    /** The 8-bit float E4M3. */
    public static final DataType FLOAT8_E4M3 = new DataType(8, 8, 1);
    /** The 8-bit float E4M3B11FNUZ. */
    public static final DataType FLOAT8_E4M3B11FNUZ = new DataType(9, 8, 1);
    /** The 8-bit float E4M3FN. */
    public static final DataType FLOAT8_E4M3FN = new DataType(10, 8, 1);
    /** The 8-bit float E4M3FNUZ. */
    public static final DataType FLOAT8_E4M3FNUZ = new DataType(11, 8, 1);
    /** The 8-bit float E5M2. */
    public static final DataType FLOAT8_E5M2 = new DataType(12, 8, 1);
    /** The 8-bit float E5M2FNUZ. */
    public static final DataType FLOAT8_E5M2FNUZ = new DataType(13, 8, 1);
    /** The 8-bit float E8M0FNU. */
    public static final DataType FLOAT8_E8M0FNU = new DataType(14, 8, 1);
    /** The 6-bit float E2M3FN, packed. */
    public static final DataType FLOAT6_E2M3FN = new DataType(15, 6, 1);
    /** The 6-bit float E3M2FN, packed. */
    public static final DataType FLOAT6_E3M2FN = new DataType(16, 6, 1);
    /** The 4-bit float E2M1FN, packed. */
    public static final DataType FLOAT4_E2M1FN = new DataType(17, 4, 1);

    /**
     * Checks the type.
     *
     * @throws IllegalArgumentException if DLPack 1.3 defines no such type
     */
    public DataType {
        if (!TypeCodes.defines(code, bits) || lanes < 1 || lanes > 0xFFFF) {
            throw new IllegalArgumentException(
                    "DLPack 1.3 has no data type with code " + code + ", " + bits + " bits and " + lanes + " lanes.");
        }
    }

    /**
     * Finds a type by its {@linkplain #name() name}.
     *
     * @param name such as {@code float32}
     * @return the type
     * @throws IllegalArgumentException if no type has that name
     */
    public static DataType of(String name) {
        return TypeCodes.parse(name);
    }

    /** {@return the name that NumPy and PyTorch use, such as {@code float32} or {@code float4_e2m1fn_x2}} */
    public String name() {
        String scalar = TypeCodes.name(code, bits);
        return lanes == 1 ? scalar : scalar + "_x" + lanes;
    }

    /** {@return the width of one element, with all its lanes} */
    public int elementBits() {
        return bits * lanes;
    }

    /**
     * Counts the bytes of a dense run of elements. Types narrower than a byte are packed, and the sum is rounded up.
     *
     * @param elements how many
     * @return their size
     * @throws IllegalArgumentException if the count is negative, or the size overflows a {@code long}
     */
    public long byteSize(long elements) {
        if (elements < 0) {
            throw new IllegalArgumentException("The element count " + elements + " is negative.");
        }
        // Eight elements always end on a byte, and counting by eights keeps the number of bits from overflowing.
        long width = elementBits();
        try {
            return Math.addExact(Math.multiplyExact(elements >> 3, width), ((elements & 7) * width + 7) >> 3);
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(elements + " elements of " + name() + " overflow a 64-bit size.", e);
        }
    }

    @Override
    public String toString() {
        return name();
    }
}
