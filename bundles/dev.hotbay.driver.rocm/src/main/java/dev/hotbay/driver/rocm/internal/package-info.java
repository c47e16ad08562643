/** AMD GPUs, through HIP. */
@NullMarked
package dev.hotbay.driver.rocm.internal;

import org.jspecify.annotations.NullMarked;
