package dev.hotbay.device.internal.memory;

import dev.hotbay.dlpack.Layout;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The layouts under which a tensor's elements can be seen where they lie. */
final class Views {
    private Views() {}

    static Layout reshape(Layout layout, long[] given) {
        Layout dense = Layout.dense(layout.dataType(), infer(layout, given));
        if (dense.elementCount() != layout.elementCount()) {
            throw cannotReshape(layout, given, "the number of elements differs");
        }
        if (layout.isContiguous()) {
            return dense;
        }
        // From the inside out, each new axis takes its steps from a stretch of old axes that step as one.
        long[] strides = new long[dense.rank()];
        int old = layout.rank() - 1;
        long stepsLeft = 1;
        long stride = 1;
        for (int axis = dense.rank() - 1; axis >= 0; axis--) {
            long size = dense.size(axis);
            while (stepsLeft % size != 0) {
                if (stepsLeft == 1) {
                    stride = layout.stride(old);
                } else if (layout.size(old) > 1 && layout.stride(old) != stride * stepsLeft) {
                    throw cannotReshape(layout, given, "no strides give that. Copy it to a row-major tensor first");
                }
                stepsLeft *= layout.size(old--);
            }
            strides[axis] = stride;
            stride *= size;
            stepsLeft /= size;
        }
        return Layout.strided(layout.dataType(), dense.shape(), strides);
    }

    static Layout permute(Layout layout, int[] axes) {
        if (!Arrays.equals(
                Arrays.stream(axes).sorted().toArray(),
                IntStream.range(0, layout.rank()).toArray())) {
            throw new IllegalArgumentException("Cannot permute " + layout + " by " + Arrays.toString(axes)
                    + ". Name each of its " + layout.rank() + " axes once, counting from 0.");
        }
        long[] shape = new long[axes.length];
        long[] strides = new long[axes.length];
        for (int axis = 0; axis < shape.length; axis++) {
            shape[axis] = layout.size(axes[axis]);
            strides[axis] = layout.stride(axes[axis]);
        }
        return Layout.strided(layout.dataType(), shape, strides);
    }

    static Layout withoutAxis(Layout layout, int axis) {
        return Layout.strided(layout.dataType(), without(layout.shape(), axis), without(layout.strides(), axis));
    }

    private static long[] without(long[] values, int index) {
        long[] rest = Arrays.copyOf(values, values.length - 1);
        System.arraycopy(values, index + 1, rest, index, rest.length - index);
        return rest;
    }

    /** Gives the size that is -1 its value. */
    private static long[] infer(Layout layout, long[] given) {
        long[] shape = given.clone();
        int open = -1;
        for (int axis = 0; axis < shape.length; axis++) {
            if (shape[axis] == -1 && open < 0) {
                open = axis;
                shape[axis] = 1;
            } else if (shape[axis] < 0) {
                throw cannotReshape(layout, given, "only one size may be -1, and none less");
            }
        }
        if (open >= 0) {
            long others = Layout.dense(layout.dataType(), shape).elementCount();
            if (others == 0) {
                throw cannotReshape(layout, given, "beside a size of 0, -1 could be anything");
            }
            shape[open] = layout.elementCount() / others;
        }
        return shape;
    }

    private static IllegalArgumentException cannotReshape(Layout layout, long[] shape, String why) {
        return new IllegalArgumentException(
                "Cannot view " + layout + " as " + Arrays.toString(shape) + ": " + why + ".");
    }
}
