/** Writes small ONNX models, for the demo, the checks and the tests. Field numbers are those of onnx.proto. */
@NullMarked
package dev.hotbay.shared.onnx;

import org.jspecify.annotations.NullMarked;
