/** Moves tensors, and parts of them, between files and memory in batches of transfers. */
@NullMarked
package dev.hotbay.safetensors.internal.transfer;

import org.jspecify.annotations.NullMarked;
