/** Hotbay for a plain Java program: see {@link dev.hotbay.Hotbay}. */
@NullMarked
package dev.hotbay;

import org.jspecify.annotations.NullMarked;
