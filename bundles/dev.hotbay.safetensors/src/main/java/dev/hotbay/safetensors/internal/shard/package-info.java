/** The open files of a checkpoint, and where each tensor's bytes lie in them. */
@NullMarked
package dev.hotbay.safetensors.internal.shard;

import org.jspecify.annotations.NullMarked;
