/** ONNX Runtime as an engine: its sessions and their runs. It imports from the packages below it, which do not import it. */
@NullMarked
package dev.hotbay.engine.onnx.internal;

import org.jspecify.annotations.NullMarked;
