/** Wiring and settings of the model bundle. */
@NullMarked
package dev.hotbay.model.internal;

import org.jspecify.annotations.NullMarked;
