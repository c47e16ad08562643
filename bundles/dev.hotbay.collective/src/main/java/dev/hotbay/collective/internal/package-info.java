/** Communicators: finding the ranks, choosing a transport, and checking, ordering and timing the calls. */
@NullMarked
package dev.hotbay.collective.internal;

import org.jspecify.annotations.NullMarked;
