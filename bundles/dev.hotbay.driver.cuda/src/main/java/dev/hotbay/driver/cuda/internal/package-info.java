/** NVIDIA GPUs, through the CUDA driver API. */
@NullMarked
package dev.hotbay.driver.cuda.internal;

import org.jspecify.annotations.NullMarked;
