/** File-to-device I/O: the queue, the three ways to move bytes, and the lifetime of all that they use. */
@NullMarked
package dev.hotbay.storage.internal;

import org.jspecify.annotations.NullMarked;
