/** POSIX file descriptors: the C library's calls on them, and those that stand for memory. */
@NullMarked
package dev.hotbay.shared.descriptor;

import org.jspecify.annotations.NullMarked;
