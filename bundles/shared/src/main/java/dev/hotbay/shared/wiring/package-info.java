/** Says in plain words why a bundle does not resolve. */
@NullMarked
package dev.hotbay.shared.wiring;

import org.jspecify.annotations.NullMarked;
