/** Finds the other ranks, selects a transport with them, and connects it. */
@NullMarked
package dev.hotbay.collective.internal.bootstrap;

import org.jspecify.annotations.NullMarked;
