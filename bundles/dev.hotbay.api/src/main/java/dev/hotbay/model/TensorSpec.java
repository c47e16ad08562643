package dev.hotbay.model;

import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * What a model says of one input or output.
 *
 * @param name any text, control characters included, so escape it before showing it
 * @param dataType its element type
 * @param axes its shape, which for a scalar is an empty list; absent if the model leaves even the rank open
 */
public record TensorSpec(String name, DataType dataType, Optional<List<Axis>> axes) {
    /** Copies the axes. */
    public TensorSpec {
        axes = axes.map(List::copyOf);
    }

    /**
     * Checks a tensor against this.
     *
     * @param layout the tensor's
     * @return whether it has this type, this rank and every fixed size
     */
    public boolean accepts(Layout layout) {
        if (!layout.dataType().equals(dataType)) {
            return false;
        }
        if (axes.isEmpty()) {
            return true;
        }
        List<Axis> known = axes.get();
        boolean fits = known.size() == layout.rank();
        for (int index = 0; fits && index < known.size(); index++) {
            Axis axis = known.get(index);
            fits = axis.isDynamic() || axis.size() == layout.size(index);
        }
        return fits;
    }

    /** {@return such as {@code input: float32[batch, 512]}} */
    @Override
    public String toString() {
        String shape = axes.map(known -> known.stream().map(Axis::toString).collect(Collectors.joining(", ")))
                .orElse("...");
        return name + ": " + dataType + "[" + shape + "]";
    }

    /**
     * One axis of a shape.
     *
     * @param size its size, or {@link #DYNAMIC}
     * @param name what the model calls a dynamic size, such as {@code batch}; it may be empty
     */
    public record Axis(long size, String name) {
        /** The size of an axis that may differ from run to run. */
        public static final long DYNAMIC = -1;

        /**
         * Checks the size.
         *
         * @throws IllegalArgumentException if it is negative and not {@link #DYNAMIC}
         */
        public Axis {
            if (size < DYNAMIC) {
                throw new IllegalArgumentException("An axis cannot have the size " + size + ". Use Axis.DYNAMIC.");
            }
        }

        /** {@return whether its size may differ from run to run} */
        public boolean isDynamic() {
            return size == DYNAMIC;
        }

        /** {@return its size, else its name, else a question mark} */
        @Override
        public String toString() {
            if (!isDynamic()) {
                return Long.toString(size);
            }
            return name.isEmpty() ? "?" : name;
        }
    }
}
