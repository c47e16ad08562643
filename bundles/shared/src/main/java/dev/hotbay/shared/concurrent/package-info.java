/** How Hotbay reaches a platform thread, and how it pauses between polls. */
@NullMarked
package dev.hotbay.shared.concurrent;

import org.jspecify.annotations.NullMarked;
