/**
 * Converts dense runs of floating-point numbers in host memory, by their addresses. It knows nothing of tensors, devices
 * or streams.
 */
@NullMarked
package dev.hotbay.device.internal.convert;

import org.jspecify.annotations.NullMarked;
