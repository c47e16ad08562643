/**
 * The order of work: a software queue and a vendor queue, and the poller that waits for the device.
 *
 * <p>Locks, in order: an {@code EventTrail}'s lock for recording, which is held across one driver call; a {@code
 * WorkQueue}'s monitor; then the leaves, which are an allocation's, the poller's and the event pool's. No callback,
 * deleter or release action runs under any of them.
 */
@NullMarked
package dev.hotbay.device.internal.stream;

import org.jspecify.annotations.NullMarked;
