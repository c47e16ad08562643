/** What ONNX Runtime calls in Java: its allocator, and the start and end of its threads. */
@NullMarked
package dev.hotbay.engine.onnx.internal.callback;

import org.jspecify.annotations.NullMarked;
