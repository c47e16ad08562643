/** Reads a bundle's settings, as people type them, against the annotation type that declares them. */
@NullMarked
package dev.hotbay.shared.settings;

import org.jspecify.annotations.NullMarked;
