/** The ways to load: by a plan, across ranks, tensor by tensor, and into live tensors. */
@NullMarked
package dev.hotbay.safetensors.internal.load;

import org.jspecify.annotations.NullMarked;
