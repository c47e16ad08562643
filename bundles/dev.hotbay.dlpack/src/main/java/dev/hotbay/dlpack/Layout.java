package dev.hotbay.dlpack;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A tensor's type, shape and strides. Immutable; every size and offset that it describes fits a {@code long}.
 *
 * <p>Strides count elements, and may be zero (a broadcast) or negative (a reversal).
 */
public final class Layout {
    /** The most dimensions that a layout may have, which is NumPy's limit too. */
    public static final int MAX_RANK = 64;

    private final DataType dataType;
    private final long[] shape;
    private final long[] strides;
    private final long elementCount;
    private final long byteSize;
    private final long lowestOffset;
    private final long endOffset;
    private final boolean contiguous;

    /** Takes the arrays over. Without strides the layout is dense. */
    Layout(DataType dataType, long[] shape, long @Nullable [] givenStrides) {
        checkRank(shape.length);
        this.dataType = dataType;
        this.shape = shape;
        this.strides = givenStrides == null ? new long[shape.length] : givenStrides;
        if (strides.length != shape.length) {
            throw new IllegalArgumentException(
                    shape.length + " dimensions need as many strides, not " + strides.length + ".");
        }
        long denseStride = 1;
        long before = 0;
        long after = 0;
        boolean empty = false;
        boolean dense = true;
        try {
            for (int axis = shape.length - 1; axis >= 0; axis--) {
                long size = shape[axis];
                if (size < 0) {
                    throw new IllegalArgumentException("The shape " + Arrays.toString(shape) + " has a negative size.");
                }
                if (givenStrides == null) {
                    strides[axis] = denseStride;
                }
                empty |= size == 0;
                if (size > 1) {
                    dense &= strides[axis] == denseStride;
                    denseStride = Math.multiplyExact(denseStride, size);
                    long reach = Math.multiplyExact(size - 1, strides[axis]);
                    before = Math.subtractExact(before, Math.min(reach, 0));
                    after = Math.addExact(after, Math.max(reach, 0));
                }
            }
            elementCount = empty ? 0 : denseStride;
            byteSize = dataType.byteSize(elementCount);
            lowestOffset = empty ? 0 : -dataType.byteSize(before);
            endOffset = empty ? 0 : dataType.byteSize(Math.addExact(after, 1));
            if (endOffset - lowestOffset < 0) {
                throw new ArithmeticException("long overflow");
            }
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(
                    "The shape " + Arrays.toString(shape)
                            + (givenStrides == null ? "" : " with strides " + Arrays.toString(strides))
                            + " overflows a 64-bit size.",
                    e);
        }
        contiguous = dense || empty;
    }

    static void checkRank(int rank) {
        if (rank < 0 || rank > MAX_RANK) {
            throw new IllegalArgumentException("A tensor has 0 to " + MAX_RANK + " dimensions, not " + rank + ".");
        }
    }

    /**
     * Describes elements in row-major order with no gaps.
     *
     * @param dataType the elements' type
     * @param shape the size of each dimension; none for a scalar
     * @return the layout
     * @throws IllegalArgumentException for a negative size, an overflow, or more than {@link #MAX_RANK} dimensions
     */
    public static Layout dense(DataType dataType, long... shape) {
        return new Layout(dataType, shape.clone(), null);
    }

    /**
     * Describes elements at any regular distances.
     *
     * @param dataType the elements' type
     * @param shape the size of each dimension
     * @param strides the step along each dimension, in elements
     * @return the layout
     * @throws IllegalArgumentException as {@link #dense} does, or if the arrays differ in length
     */
    public static Layout strided(DataType dataType, long[] shape, long[] strides) {
        return new Layout(dataType, shape.clone(), strides.clone());
    }

    /** {@return the elements' type} */
    public DataType dataType() {
        return dataType;
    }

    /** {@return the number of dimensions} */
    public int rank() {
        return shape.length;
    }

    /** {@return a copy of the size of each dimension} */
    public long[] shape() {
        return shape.clone();
    }

    /** {@return a copy of the step along each dimension, in elements} */
    public long[] strides() {
        return strides.clone();
    }

    /**
     * {@return the size of one dimension}
     *
     * @param axis from 0 to below the rank
     */
    public long size(int axis) {
        return shape[axis];
    }

    /**
     * {@return the step along one dimension, in elements}
     *
     * @param axis from 0 to below the rank
     */
    public long stride(int axis) {
        return strides[axis];
    }

    /** {@return the product of the shape} */
    public long elementCount() {
        return elementCount;
    }

    /** {@return the bytes that the elements would fill if they were dense} */
    public long byteSize() {
        return byteSize;
    }

    /** {@return whether the elements are in row-major order with no gaps; strides that are never taken do not count} */
    public boolean isContiguous() {
        return contiguous;
    }

    /** {@return the offset of the lowest byte touched, from the first element; never positive} */
    public long lowestOffset() {
        return lowestOffset;
    }

    /** {@return the offset just past the highest byte touched, from the first element; 0 for an empty tensor} */
    public long endOffset() {
        return endOffset;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other == this
                || (other instanceof Layout that
                        && Arrays.equals(shape, that.shape)
                        && Arrays.equals(strides, that.strides)
                        && dataType.equals(that.dataType));
    }

    @Override
    public int hashCode() {
        return 31 * (31 * dataType.hashCode() + Arrays.hashCode(shape)) + Arrays.hashCode(strides);
    }

    @Override
    public String toString() {
        return dataType + Arrays.toString(shape) + (contiguous ? "" : " with strides " + Arrays.toString(strides));
    }
}
