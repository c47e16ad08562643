/** Gogo commands for operators. */
@NullMarked
package dev.hotbay.console.internal;

import org.jspecify.annotations.NullMarked;
