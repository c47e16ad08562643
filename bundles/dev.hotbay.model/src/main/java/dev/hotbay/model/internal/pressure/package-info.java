/** Which loaded models give way when memory is short. */
@NullMarked
package dev.hotbay.model.internal.pressure;

import org.jspecify.annotations.NullMarked;
