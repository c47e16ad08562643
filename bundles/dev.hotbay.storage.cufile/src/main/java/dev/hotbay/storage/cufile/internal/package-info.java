/** GPUDirect Storage on NVIDIA GPUs. */
@NullMarked
package dev.hotbay.storage.cufile.internal;

import org.jspecify.annotations.NullMarked;
