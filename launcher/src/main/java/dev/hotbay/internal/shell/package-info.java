/** The shell of a running server, over a Unix socket that is private to its user. */
@NullMarked
package dev.hotbay.internal.shell;

import org.jspecify.annotations.NullMarked;
