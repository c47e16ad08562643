/** Collectives on NVIDIA GPUs. */
@NullMarked
package dev.hotbay.collective.nccl.internal;

import org.jspecify.annotations.NullMarked;
