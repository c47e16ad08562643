/** Collectives on AMD GPUs. */
@NullMarked
package dev.hotbay.collective.rccl.internal;

import org.jspecify.annotations.NullMarked;
