package dev.hotbay.collective;

/**
 * How a reduction combines one element from each rank. Reductions take integers of 8 to 64 bits, signed and
 * unsigned, and float16, bfloat16, float32 and float64. Complex numbers have a sum and an average. For bools, the sum
 * and the greatest are "or", the product and the least are "and", and there is no average.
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
