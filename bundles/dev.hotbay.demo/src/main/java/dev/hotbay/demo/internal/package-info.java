/** The demo: an ordinary application on the public API. */
@NullMarked
package dev.hotbay.demo.internal;

import org.jspecify.annotations.NullMarked;
