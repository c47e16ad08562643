/** Moves checkpoints between their files and a device. */
@NullMarked
package dev.hotbay.safetensors.internal;

import org.jspecify.annotations.NullMarked;
