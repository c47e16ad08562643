package dev.hotbay.device;

import dev.hotbay.core.Scope;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import java.lang.foreign.MemorySegment;
import org.osgi.annotation.versioning.ProviderType;

/** Owned, contiguous bytes on a device or the host. */
@ProviderType
public non-sealed interface Buffer extends Memory {
    /**
     * Copies a range out.
     *
     * @param offset where the range starts in this buffer
     * @param target as long as the range
     */
    void read(long offset, MemorySegment target);

    /**
     * Overwrites a range.
     *
     * @param offset where the range starts in this buffer
     * @param source as long as the range
     */
    void write(long offset, MemorySegment source);

    /**
     * Views a range.
     *
     * @param offset where it starts
     * @param bytes its length
     * @return a view to close by itself
     */
    Buffer slice(long offset, long bytes);

    /**
     * Views the start of this buffer as a row-major tensor.
     *
     * @param type the element type
     * @param shape the size of each axis
     * @return a view to close by itself
     */
    default Tensor tensor(DataType type, long... shape) {
        return tensor(0, Layout.dense(type, shape));
    }

    /**
     * Views part of this buffer as a tensor with any strides.
     *
     * @param offset where the first element is, in bytes
     * @param layout type, shape and strides; every element must lie within this buffer
     * @return a view to close by itself
     */
    Tensor tensor(long offset, Layout layout);

    /** {@return a view that refuses writes, to close by itself} */
    Buffer asReadOnly();

    @Override
    Buffer retain(Scope scope);
}
