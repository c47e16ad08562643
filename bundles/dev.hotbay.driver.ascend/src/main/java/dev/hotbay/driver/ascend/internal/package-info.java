/** Ascend NPUs, through AscendCL. */
@NullMarked
package dev.hotbay.driver.ascend.internal;

import org.jspecify.annotations.NullMarked;
