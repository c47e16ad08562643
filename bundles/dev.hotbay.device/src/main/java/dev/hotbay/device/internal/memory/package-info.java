/**
 * Allocations and their views, imports and exports.
 *
 * <p>An allocation has one {@code Claim} for each scope that took or retained it. Handles, queued work, graphs and
 * exports share a claim's lease, and the bytes are released with the last claim. An allocation's monitor comes before a
 * cache's; no deleter runs under it.
 */
@NullMarked
package dev.hotbay.device.internal.memory;

import org.jspecify.annotations.NullMarked;
