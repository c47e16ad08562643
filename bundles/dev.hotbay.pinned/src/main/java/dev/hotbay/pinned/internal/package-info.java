/** A pinned pool service for each device, and its settings. */
@NullMarked
package dev.hotbay.pinned.internal;

import org.jspecify.annotations.NullMarked;
