package dev.hotbay.device;

import dev.hotbay.core.Scope;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.DlpackProducer;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.dlpack.ManagedTensor;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A typed, strided view of bytes, Hotbay's own or a DLPack peer's.
 *
 * <p>A DLPack export holds the bytes until its deleter is called, whatever becomes of this tensor, its scope or its
 * driver. Exporting does not wait for {@link #queuedWork()}: order the consumer after it.
 */
@ProviderType
public non-sealed interface Tensor extends Memory, DlpackProducer {
    /** {@return its element type, shape and strides} */
    Layout layout();

    /** {@return its element type} */
    default DataType dataType() {
        return layout().dataType();
    }

    /** {@return the size of each axis} */
    default long[] shape() {
        return layout().shape();
    }

    /**
     * Views a range of one axis.
     *
     * @param axis which axis
     * @param start the first index
     * @param end one past the last index
     * @return a view to close by itself
     */
    Tensor slice(int axis, long start, long end);

    /**
     * Views one index of an axis, without that axis.
     *
     * @param axis which axis
     * @param index which of its indexes
     * @return a view to close by itself
     * @throws IndexOutOfBoundsException if it has no such axis or index
     * @since 1.1
     */
    Tensor select(int axis, long index);

    /**
     * Views the same elements, in the same row-major order, under another shape. Like PyTorch's {@code view}, it never
     * copies.
     *
     * @param shape the size of each axis; one may be -1, for whatever is left
     * @return a view to close by itself
     * @throws IllegalArgumentException if the number of elements differs, or no strides give that shape
     * @since 1.1
     */
    Tensor reshape(long... shape);

    /**
     * Views the axes in another order.
     *
     * @param axes for each axis of the view, which of this tensor's it is; {@code permute(1, 0)} transposes a matrix
     * @return a view to close by itself
     * @throws IllegalArgumentException unless each axis is named once
     * @since 1.1
     */
    Tensor permute(int... axes);

    /**
     * Views a contiguous tensor's bytes, to slice them or to give them another shape or type.
     *
     * @return a view to close by itself
     * @throws IllegalStateException if it is not contiguous
     */
    Buffer asBuffer();

    /**
     * Copies its elements to a tensor of the same shape, on any device, and converts them to that one's type. The values
     * are PyTorch's: rounded to the nearest, ties to even, and by way of float32. Like {@link #copyTo}, it blocks and waits
     * for no stream. The host does the converting, on several threads if there is much.
     *
     * @param target with any strides, and not overlapping this
     * @throws IllegalArgumentException if the shapes differ, or {@link #canConvert} refuses the types
     * @since 1.1
     */
    void convertTo(Tensor target);

    /**
     * Tells which types {@link #convertTo} takes.
     *
     * @param from the source's type
     * @param to the target's type
     * @return whether they are the same, or else the target is of float16, bfloat16, float32 or float64, and the source
     *     of one of those or of an 8-bit float
     * @since 1.1
     */
    static boolean canConvert(DataType from, DataType to) {
        return from.equals(to)
                || (FloatTypes.WIDE.contains(to) && (FloatTypes.WIDE.contains(from) || FloatTypes.BYTE.contains(from)));
    }

    /** {@return a view that refuses writes, to close by itself} */
    Tensor asReadOnly();

    @Override
    Tensor retain(Scope scope);

    /**
     * Gives a handle that many callers can share, as its {@code close()} does nothing. It holds nothing by itself: it is
     * open for as long as this tensor is. Its views are ordinary ones.
     *
     * @return the handle
     * @since 1.1
     */
    Tensor asNonOwning();

    /**
     * Exports this tensor to a consumer whose stream is known. That stream waits for {@link #queuedWork()}; and
     * Hotbay's later use of these bytes, their reuse included, waits for what the consumer has queued there by then.
     *
     * @param abi which struct to make
     * @param consumer a stream of this tensor's device, usually a wrapped one; it may be closed after this call, but
     *     the vendor's stream must outlive the export
     * @return the export
     * @since 1.1
     */
    ManagedTensor toDlpack(Abi abi, DeviceStream consumer);

    /**
     * Does as {@link #toDlpack(Abi, DeviceStream)}, and returns once the vendor has the stream's waits.
     *
     * @since 1.1
     */
    @Override
    default ManagedTensor toDlpackUnchecked(Abi abi, long stream) {
        try (DeviceStream consumer = device().wrapStreamUnchecked(stream);
                ManagedTensor export = toDlpack(abi, consumer)) {
            var _ = consumer.handle();
            return export.move();
        }
    }
}
