/**
 * Moves checkpoints between their files and a device. Each package imports only from those after it: {@code load},
 * {@code weights}, {@code transfer}, {@code shard}, {@code exchange}, {@code folder}, {@code format}.
 */
@NullMarked
package dev.hotbay.safetensors.internal;

import org.jspecify.annotations.NullMarked;
