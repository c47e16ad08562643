/**
 * The direct path through a vendor's library, and the lifetime of its driver and registrations. No provider is called
 * under a lock, and no monitor is taken inside another.
 */
@NullMarked
package dev.hotbay.storage.internal.direct;

import org.jspecify.annotations.NullMarked;
