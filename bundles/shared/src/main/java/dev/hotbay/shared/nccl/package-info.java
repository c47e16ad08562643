/** Collectives over NCCL and RCCL, which have one ABI. */
@NullMarked
package dev.hotbay.shared.nccl;

import org.jspecify.annotations.NullMarked;
