/** What CUDA's and HIP's kernels have in common: module images, run-time compilers, and the calls that load them. */
@NullMarked
package dev.hotbay.shared.kernel;

import org.jspecify.annotations.NullMarked;
