/** Builds the vendor emulators, and lets a test steer them. */
@NullMarked
package dev.hotbay.emulators;

import org.jspecify.annotations.NullMarked;
