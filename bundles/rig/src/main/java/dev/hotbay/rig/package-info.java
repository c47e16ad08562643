/** Real devices for unit tests, without OSGi. */
@NullMarked
package dev.hotbay.rig;

import org.jspecify.annotations.NullMarked;
