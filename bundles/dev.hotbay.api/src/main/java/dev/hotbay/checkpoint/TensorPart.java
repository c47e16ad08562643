package dev.hotbay.checkpoint;

import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link LoadPlan} takes of one stored tensor: a range of each axis, in some type. Immutable.
 *
 * @since 1.1
 */
public final class TensorPart {
    private final TensorInfo stored;
    private final Layout layout;

    /** Null while every range starts at 0. */
    private final long @Nullable [] starts;

    TensorPart(TensorInfo stored) {
        this(stored, stored.layout(), null);
    }

    private TensorPart(TensorInfo stored, Layout layout, long @Nullable [] starts) {
        this.stored = stored;
        this.layout = layout;
        this.starts = starts;
    }

    /** {@return the tensor's name} */
    public String name() {
        return stored.name();
    }

    /** {@return the whole tensor, as the checkpoint has it} */
    public TensorInfo stored() {
        return stored;
    }

    /** {@return the type and shape that it has once it is loaded} */
    public Layout layout() {
        return layout;
    }

    /**
     * {@return the index in the stored tensor at which it starts}
     *
     * @param axis which axis
     */
    public long start(int axis) {
        checkAxis(axis);
        return starts == null ? 0 : starts[axis];
    }

    /**
     * Narrows it to a range of one axis.
     *
     * @param axis which axis
     * @param start the first index, counted within this part
     * @param end one past the last index
     * @return the narrower part
     * @throws IndexOutOfBoundsException if it has no such axis or range
     */
    public TensorPart slice(int axis, long start, long end) {
        checkAxis(axis);
        if (start < 0 || end < start || end > layout.size(axis)) {
            throw new IndexOutOfBoundsException(
                    "Cannot take indexes " + start + " to " + end + " of axis " + axis + " from " + this + ".");
        }
        long[] shape = layout.shape();
        long[] moved = starts == null ? new long[shape.length] : starts.clone();
        shape[axis] = end - start;
        moved[axis] += start;
        return new TensorPart(stored, Layout.dense(layout.dataType(), shape), moved);
    }

    /**
     * Narrows it to one rank's slice, as {@code torch.tensor_split(tensor, ranks, axis)[rank]} does. Where the size does
     * not divide, the first ranks get one index more: 10 over 4 ranks is 3, 3, 2 and 2.
     *
     * @param axis which axis
     * @param rank from 0 to below {@code ranks}
     * @param ranks how many share the tensor
     * @return the narrower part
     * @throws IndexOutOfBoundsException if there is no such axis or rank
     */
    public TensorPart split(int axis, int rank, int ranks) {
        checkAxis(axis);
        Objects.checkIndex(rank, ranks);
        long each = layout.size(axis) / ranks;
        long longer = layout.size(axis) % ranks;
        long start = rank * each + Math.min(rank, longer);
        return slice(axis, start, start + each + (rank < longer ? 1 : 0));
    }

    /**
     * Has it converted while it is loaded, as {@link Tensor#convertTo} does. Only the last type counts.
     *
     * @param type what it is to be
     * @return the part in that type
     * @throws IllegalArgumentException if the stored type cannot be converted to that
     */
    public TensorPart convert(DataType type) {
        if (!Tensor.canConvert(stored.layout().dataType(), type)) {
            throw new IllegalArgumentException("Cannot convert " + this + " to " + type
                    + ". Floats of 8 bits or more convert to float16, bfloat16, float32 and float64.");
        }
        return new TensorPart(stored, Layout.dense(type, layout.shape()), starts);
    }

    @Override
    public String toString() {
        return "tensor " + quote(name()) + ", " + layout;
    }

    /** A name comes from a file, and may hold anything. */
    static String quote(String name) {
        return '"' + name.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?") + '"';
    }

    private void checkAxis(int axis) {
        if (axis < 0 || axis >= layout.rank()) {
            throw new IndexOutOfBoundsException("There is no axis " + axis + " in " + this + ".");
        }
    }
}
