/** Loads ONNX Runtime, and calls its C API. */
@NullMarked
package dev.hotbay.engine.onnx.internal.capi;

import org.jspecify.annotations.NullMarked;
