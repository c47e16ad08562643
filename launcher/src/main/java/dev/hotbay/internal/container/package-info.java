/** The embedded OSGi framework. Not part of the API. */
@NullMarked
package dev.hotbay.internal.container;

import org.jspecify.annotations.NullMarked;
