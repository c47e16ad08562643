package dev.hotbay.checkpoint;

import dev.hotbay.dlpack.Layout;

/**
 * What a checkpoint's header says of one tensor.
 *
 * @param name any text, control characters included, so escape it before showing it
 * @param dtype the format's name for its type, such as {@code BF16}
 * @param layout its type, shape and size
 */
public record TensorInfo(String name, String dtype, Layout layout) {}
