package dev.hotbay.safetensors.internal.transfer;

import dev.hotbay.checkpoint.TensorPart;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.safetensors.internal.shard.StoredTensor;
import java.util.Arrays;
import java.util.function.LongConsumer;

/**
 * Where the elements of a part lie in a file, and the spans of bytes that are read to get them. A span takes in the gaps
 * between rows that lie close, as one long read costs less than thousands of short ones.
 *
 * @param position of the first element
 * @param layout its shape, with the stored type and strides; a packed type is seen as bytes
 * @param spanAxis the first of the axes that lie within one span
 */
public record FileRegion(long position, Layout layout, int spanAxis) {
    /** Rows that start further apart than this are read one by one. */
    private static final long MAX_BRIDGED_STRIDE = 512 << 10;

    /** So are rows that are a smaller share of their stride than this, unless each page holds one anyway. */
    private static final long MAX_AMPLIFICATION = 64;

    private static final long PAGE = 4096;

    /** For a part that is not empty. It throws if that splits a byte of a packed type. */
    static FileRegion of(StoredTensor tensor, TensorPart part) {
        Layout whole = tensor.info().layout();
        long[] shape = part.layout().shape();
        long first = 0;
        for (int axis = 0; axis < shape.length; axis++) {
            first += part.start(axis) * whole.stride(axis);
        }
        Layout layout = isPacked(whole) ? asBytes(part) : Layout.strided(whole.dataType(), shape, whole.strides());
        return new FileRegion(tensor.position() + wholeBytes(part, first), layout, spanAxis(layout));
    }

    public static boolean isPacked(Layout layout) {
        return layout.dataType().elementBits() % Byte.SIZE != 0;
    }

    long spanCount() {
        long count = 1;
        for (int axis = 0; axis < spanAxis; axis++) {
            count *= layout.size(axis);
        }
        return count;
    }

    long spanBytes() {
        return layout.dataType().byteSize(spanElements());
    }

    /** All the spans together. */
    long bytesToRead() {
        return spanCount() * spanBytes();
    }

    boolean hasGaps() {
        return bytesToRead() != layout.byteSize();
    }

    /** Visits the position of each span, in rising order. */
    void forEachSpan(LongConsumer visitor) {
        visit(0, position, visitor);
    }

    /** How the elements lie in memory that the spans were read into, one after another. */
    Layout asRead() {
        long[] strides = layout.strides();
        long stride = spanElements();
        for (int axis = spanAxis - 1; axis >= 0; axis--) {
            strides[axis] = stride;
            stride *= layout.size(axis);
        }
        return Layout.strided(layout.dataType(), layout.shape(), strides);
    }

    FileRegion slice(int axis, long start, long end) {
        long[] shape = layout.shape();
        shape[axis] = end - start;
        return new FileRegion(
                position + start * strideBytes(layout, axis),
                Layout.strided(layout.dataType(), shape, layout.strides()),
                spanAxis);
    }

    private long spanElements() {
        long elements = 1;
        for (int axis = spanAxis; axis < layout.rank(); axis++) {
            elements += (layout.size(axis) - 1) * layout.stride(axis);
        }
        return elements;
    }

    private void visit(int axis, long at, LongConsumer visitor) {
        if (axis == spanAxis) {
            visitor.accept(at);
            return;
        }
        for (long index = 0; index < layout.size(axis); index++) {
            visit(axis + 1, at + index * strideBytes(layout, axis), visitor);
        }
    }

    private static int spanAxis(Layout layout) {
        long wanted = layout.dataType().byteSize(1);
        for (int axis = layout.rank() - 1; axis >= 0; axis--) {
            long stride = strideBytes(layout, axis);
            boolean bridged = stride <= PAGE || (stride <= MAX_BRIDGED_STRIDE && stride / MAX_AMPLIFICATION <= wanted);
            if (layout.size(axis) > 1 && stride != wanted && !bridged) {
                return axis + 1;
            }
            wanted *= layout.size(axis);
        }
        return 0;
    }

    private static long strideBytes(Layout layout, int axis) {
        return layout.dataType().byteSize(layout.stride(axis));
    }

    /** The last axis that is cut, and all those within it, become one axis of bytes. */
    private static Layout asBytes(TensorPart part) {
        Layout whole = part.stored().layout();
        int last = whole.rank() - 1;
        while (last > 0 && part.layout().size(last) == whole.size(last)) {
            last--;
        }
        long[] shape = Arrays.copyOf(part.layout().shape(), last + 1);
        long[] strides = new long[last + 1];
        for (int axis = 0; axis < last; axis++) {
            strides[axis] = shape[axis] > 1 ? wholeBytes(part, whole.stride(axis)) : 0;
        }
        shape[last] = wholeBytes(part, shape[last] * whole.stride(last));
        strides[last] = 1;
        return Layout.strided(DataType.UINT8, shape, strides);
    }

    private static long wholeBytes(TensorPart part, long elements) {
        DataType type = part.stored().layout().dataType();
        if (elements % Byte.SIZE * type.bits() % Byte.SIZE != 0) {
            throw new IllegalArgumentException(
                    "Cannot read " + part + ": that range would split a byte between two elements.");
        }
        return type.byteSize(elements);
    }
}
