package dev.hotbay.model.spi;

import dev.hotbay.dlpack.Layout;

/**
 * A row-major tensor with no gaps, as an engine sees it. Hotbay holds its bytes for as long as the engine may use it.
 *
 * @param address its first element, aligned for its type; it may be 0 if there is none
 * @param layout its type and shape
 */
public record Operand(long address, Layout layout) {}
