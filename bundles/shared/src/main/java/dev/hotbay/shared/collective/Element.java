package dev.hotbay.shared.collective;

import dev.hotbay.dlpack.DataType;
import org.jspecify.annotations.Nullable;

/** The data types that can be reduced. */
public enum Element {
    INT8(DataType.INT8),
    UINT8(DataType.UINT8),
    INT32(DataType.INT32),
    UINT32(DataType.UINT32),
    INT64(DataType.INT64),
    UINT64(DataType.UINT64),
    FLOAT16(DataType.FLOAT16),
    BFLOAT16(DataType.BFLOAT16),
    FLOAT32(DataType.FLOAT32),
    FLOAT64(DataType.FLOAT64);

    private static final int WIDTHS = 16;
    private static final @Nullable Element[] BY_KEY = new Element[(DataType.BFLOAT16.code() + 1) * WIDTHS];

    static {
        for (Element element : values()) {
            BY_KEY[element.key] = element;
        }
    }

    private final int key;
    private final int bytes;

    Element(DataType type) {
        this.key = key(type);
        this.bytes = type.bits() / Byte.SIZE;
    }

    /** The element of a data type, or null if that type cannot be reduced. */
    public static @Nullable Element find(DataType type) {
        int key = key(type);
        return type.lanes() == 1 && type.bits() % Byte.SIZE == 0 && type.bits() <= Long.SIZE && key < BY_KEY.length
                ? BY_KEY[key]
                : null;
    }

    /** The element of a data type, which must be one that can be reduced. */
    public static Element of(DataType type) {
        Element element = find(type);
        if (element == null) {
            throw new IllegalArgumentException("A tensor of " + type + " cannot be reduced. Convert it to int8, uint8,"
                    + " int32, uint32, int64, uint64, float16, bfloat16, float32 or float64.");
        }
        return element;
    }

    /** The width of one element. */
    public int bytes() {
        return bytes;
    }

    /** Whether this is a float of 16 bits, which is accumulated in float32. */
    public boolean isHalf() {
        return this == FLOAT16 || this == BFLOAT16;
    }

    /** Whether this is a float of any width. */
    public boolean isFloat() {
        return isHalf() || this == FLOAT32 || this == FLOAT64;
    }

    /** Whether this is an integer without a sign. */
    public boolean isUnsigned() {
        return this == UINT8 || this == UINT32 || this == UINT64;
    }

    private static int key(DataType type) {
        return type.code() * WIDTHS + type.bits() / Byte.SIZE;
    }
}
