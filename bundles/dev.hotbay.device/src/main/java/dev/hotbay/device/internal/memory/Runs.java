package dev.hotbay.device.internal.memory;

import dev.hotbay.dlpack.Layout;

/** Walks a strided tensor in row-major order, as the longest runs of bytes that lie together. */
public final class Runs {
    /** Takes one range of addresses or offsets. */
    public interface Visitor {
        void visit(long start, long bytes);
    }

    private Runs() {}

    /** How many of the leading axes do not lie within one run. */
    public static int outerAxes(Layout layout) {
        int outer = layout.rank();
        long elements = 1;
        while (outer > 0 && (layout.size(outer - 1) == 1 || layout.stride(outer - 1) == elements)) {
            elements *= layout.size(--outer);
        }
        return outer;
    }

    public static long count(Layout layout) {
        long runs = 1;
        for (int axis = outerAxes(layout) - 1; axis >= 0; axis--) {
            runs *= layout.size(axis);
        }
        return runs;
    }

    /** The length of each run of a tensor that is not empty. */
    public static long length(Layout layout) {
        return byteOffset(layout, layout.elementCount() / count(layout));
    }

    /** So many elements in bytes. It throws where a packed type's do not end on a byte. */
    public static long byteOffset(Layout layout, long elements) {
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

    static void forEach(Layout layout, long address, Visitor visitor) {
        int outer = outerAxes(layout);
        long length = length(layout);
        for (long run = count(layout) - 1; run >= 0; run--) {
            long element = 0;
            long rest = run;
            for (int axis = outer - 1; axis >= 0; axis--) {
                element += rest % layout.size(axis) * layout.stride(axis);
                rest /= layout.size(axis);
            }
            visitor.visit(address + byteOffset(layout, element), length);
        }
    }
}
