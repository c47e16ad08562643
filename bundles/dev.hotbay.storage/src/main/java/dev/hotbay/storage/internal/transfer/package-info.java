/**
 * Runs one read or write: the bounded queue, its threads, and the host and staged paths. Its monitors guard counters
 * alone, and none is taken inside another.
 */
@NullMarked
package dev.hotbay.storage.internal.transfer;

import org.jspecify.annotations.NullMarked;
