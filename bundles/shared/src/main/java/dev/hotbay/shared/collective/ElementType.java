package dev.hotbay.shared.collective;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.dlpack.DataType;
import org.jspecify.annotations.Nullable;

/** What a reduction computes on. A complex number counts as its two floats, which a sum treats apart. */
public enum ElementType {
    INT8(DataType.INT8),
    UINT8(DataType.UINT8),
    INT16(DataType.INT16),
    UINT16(DataType.UINT16),
    INT32(DataType.INT32),
    UINT32(DataType.UINT32),
    INT64(DataType.INT64),
    UINT64(DataType.UINT64),
    FLOAT16(DataType.FLOAT16),
    BFLOAT16(DataType.BFLOAT16),
    FLOAT32(DataType.FLOAT32),
    FLOAT64(DataType.FLOAT64),
    BOOL(DataType.BOOL);

    private static final int WIDTHS = 32;
    private static final @Nullable ElementType[] BY_KEY = new ElementType[(DataType.BOOL.code() + 1) * WIDTHS];

    static {
        for (ElementType element : values()) {
            BY_KEY[key(element.type)] = element;
        }
        BY_KEY[key(DataType.COMPLEX32)] = FLOAT16;
        BY_KEY[key(DataType.COMPLEX64)] = FLOAT32;
        BY_KEY[key(DataType.COMPLEX128)] = FLOAT64;
    }

    @SuppressWarnings("ImmutableEnumChecker") // A record of three numbers.
    private final DataType type;

    private final int bytes;

    ElementType(DataType type) {
        this.type = type;
        this.bytes = type.bits() / Byte.SIZE;
    }

    /** The elements of a data type, or {@link IllegalArgumentException} if it has no such reduction. */
    public static ElementType of(DataType type, ReduceOp op) {
        int key = key(type);
        ElementType element =
                type.lanes() == 1 && type.bits() % Byte.SIZE == 0 && key < BY_KEY.length ? BY_KEY[key] : null;
        if (element == null) {
            throw new IllegalArgumentException("A tensor of " + type + " cannot be reduced. Convert it to an integer"
                    + " of 8 to 64 bits, float16, bfloat16, float32 or float64.");
        }
        if (element == BOOL && op == ReduceOp.AVG) {
            throw new IllegalArgumentException("A tensor of bool cannot be reduced by AVG. Convert it to a float.");
        }
        if (isComplex(type) && op != ReduceOp.SUM && op != ReduceOp.AVG) {
            throw new IllegalArgumentException(
                    "A tensor of " + type + " cannot be reduced by " + op + ". Use SUM or AVG, or all-gather it.");
        }
        return element;
    }

    /** Whether a transport must opt in before it is asked to reduce this type. */
    public static boolean needsOptIn(DataType type) {
        return isComplex(type)
                || type.code() == DataType.BOOL.code()
                || (type.bits() == Short.SIZE && type.code() <= DataType.UINT16.code());
    }

    /** The number type that holds it: uint8 for a bool. */
    public DataType numeric() {
        return this == BOOL ? DataType.UINT8 : type;
    }

    /** The reduction of {@link #numeric()} that has the same effect. Adding 256 true flags would wrap to false. */
    public ReduceOp numeric(ReduceOp op) {
        if (this != BOOL) {
            return op;
        }
        return op == ReduceOp.SUM || op == ReduceOp.MAX ? ReduceOp.MAX : ReduceOp.MIN;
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
        return this == UINT8 || this == UINT16 || this == UINT32 || this == UINT64;
    }

    private static boolean isComplex(DataType type) {
        return type.code() == DataType.COMPLEX64.code();
    }

    private static int key(DataType type) {
        return type.code() * WIDTHS + type.bits() / Byte.SIZE;
    }
}
