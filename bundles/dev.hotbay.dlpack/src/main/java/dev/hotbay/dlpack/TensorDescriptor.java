package dev.hotbay.dlpack;

import java.util.Objects;

/**
 * Where a tensor's elements are. It owns nothing.
 *
 * @param address of the element whose indices are all zero, with any {@code byte_offset} added; may be 0
 * @param device where the memory is
 * @param layout the type, shape and strides
 * @param readOnly whether the consumer must not write
 */
public record TensorDescriptor(long address, DlDevice device, Layout layout, boolean readOnly) {
    /** Checks that no part is missing. */
    public TensorDescriptor {
        Objects.requireNonNull(device, "device");
        Objects.requireNonNull(layout, "layout");
    }
}
