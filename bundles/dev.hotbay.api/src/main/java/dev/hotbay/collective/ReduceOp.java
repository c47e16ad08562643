package dev.hotbay.collective;

/**
 * How a reduction combines one element from each rank. Reductions take 8, 32 and 64-bit integers, signed and unsigned,
 * and float16, bfloat16, float32 and float64.
 */
public enum ReduceOp {
    /** The sum. Integers wrap around. */
    SUM,
    /** The product. Integers wrap around. */
    PRODUCT,
    /** The least. */
    MIN,
    /** The greatest. */
    MAX,
    /** The sum divided by the number of ranks. Integers are truncated toward zero. */
    AVG
}
