/** Collectives on Ascend NPUs. */
@NullMarked
package dev.hotbay.collective.hccl.internal;

import org.jspecify.annotations.NullMarked;
