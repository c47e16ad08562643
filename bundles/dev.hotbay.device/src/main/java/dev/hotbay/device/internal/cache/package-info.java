/**
 * Segments from the driver, and blocks carved from them. It knows nothing of streams or scopes: leases decide when a
 * block comes back.
 *
 * <p>One monitor, a {@code SegmentPool}'s, guards its segments, blocks and figures. An {@code Arena}'s comes
 * after it, and no driver is called under either. An allocator's lock for growth comes before both.
 */
@NullMarked
package dev.hotbay.device.internal.cache;

import org.jspecify.annotations.NullMarked;
