/** The embedded OSGi framework. Not part of the API. */
@NullMarked
package dev.hotbay.launcher.container;

import org.jspecify.annotations.NullMarked;
