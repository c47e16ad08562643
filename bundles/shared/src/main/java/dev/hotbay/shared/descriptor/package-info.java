/** POSIX file descriptors that stand for memory. */
@NullMarked
package dev.hotbay.shared.descriptor;

import org.jspecify.annotations.NullMarked;
