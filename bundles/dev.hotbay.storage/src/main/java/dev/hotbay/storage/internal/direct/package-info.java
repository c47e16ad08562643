/**
 * The direct path through a vendor's library: which revision of a provider serves, and the lifetime of its driver and
 * registrations. No provider is called under a lock, but for the two steps of a hand-over, which cannot block.
 */
@NullMarked
package dev.hotbay.storage.internal.direct;

import org.jspecify.annotations.NullMarked;
