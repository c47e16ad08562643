/** Files by their descriptors: system calls, I/O past the page cache, and atomic replacement. */
@NullMarked
package dev.hotbay.storage.internal.posix;

import org.jspecify.annotations.NullMarked;
