/** Reductions in host memory, and the comparison of calls between ranks. */
@NullMarked
package dev.hotbay.shared.collective;

import org.jspecify.annotations.NullMarked;
