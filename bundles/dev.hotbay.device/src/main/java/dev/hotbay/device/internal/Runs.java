package dev.hotbay.device.internal;

import dev.hotbay.dlpack.Layout;

/** Walks a strided tensor in row-major order, as the longest runs of bytes that lie together. */
final class Runs {
    /** Takes one run. */
    interface Visitor {
        /**
         * Visits it.
         *
         * @param offset from the tensor's first element
         * @param denseOffset where it would be in a row-major copy
         */
        void visit(long offset, long denseOffset, long bytes);
    }

    private Runs() {}

    static void forEach(Layout layout, Visitor visitor) {
        int outerAxes = layout.rank();
        long runElements = 1;
        while (outerAxes > 0 && (layout.size(outerAxes - 1) == 1 || layout.stride(outerAxes - 1) == runElements)) {
            runElements *= layout.size(--outerAxes);
        }
        long runBytes = byteOffset(layout, runElements);
        long[] index = new long[outerAxes];
        long element = 0;
        for (long dense = 0; dense < layout.byteSize(); dense += runBytes) {
            visitor.visit(byteOffset(layout, element), dense, runBytes);
            for (int axis = outerAxes - 1; axis >= 0; axis--) {
                if (++index[axis] < layout.size(axis)) {
                    element += layout.stride(axis);
                    break;
                }
                element -= (index[axis] - 1) * layout.stride(axis);
                index[axis] = 0;
            }
        }
    }

    static long byteOffset(Layout layout, long elements) {
        long bits = (long) layout.dataType().bits() * layout.dataType().lanes();
        if (bits % Byte.SIZE == 0) {
            return elements * (bits / Byte.SIZE);
        }
        if (elements % Byte.SIZE * bits % Byte.SIZE != 0) {
            throw new IllegalArgumentException(
                    "This part of " + layout + " does not start or end on a byte. Take whole bytes of a packed type.");
        }
        return elements / Byte.SIZE * bits + elements % Byte.SIZE * bits / Byte.SIZE;
    }
}
