/** Reads as much of an ONNX file as tells where its weights are. Field numbers are those of onnx.proto. */
@NullMarked
package dev.hotbay.engine.onnx.internal.format;

import org.jspecify.annotations.NullMarked;
