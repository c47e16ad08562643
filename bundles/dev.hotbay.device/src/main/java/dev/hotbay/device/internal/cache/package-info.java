/** The caching allocator behind device and pinned memory. It knows nothing of streams or scopes. */
@NullMarked
package dev.hotbay.device.internal.cache;

import org.jspecify.annotations.NullMarked;
