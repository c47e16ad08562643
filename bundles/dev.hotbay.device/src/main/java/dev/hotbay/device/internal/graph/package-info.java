/**
 * Captures, graphs and their pools.
 *
 * <p>Its monitors are leaves, but for a {@code Temporary}'s, under which a block may be allocated.
 */
@NullMarked
package dev.hotbay.device.internal.graph;

import org.jspecify.annotations.NullMarked;
