/** Weights in memory: their tensors, their state, and their offers to other processes. */
@NullMarked
package dev.hotbay.safetensors.internal.weights;

import org.jspecify.annotations.NullMarked;
