/**
 * The collectives service and its communicators, made of four packages: {@code provider} picks among revisions and hands
 * transports over, {@code bootstrap} finds the ranks and connects a transport, {@code call} checks and describes calls,
 * and {@code run} carries them out.
 *
 * <p>Locks, outermost first: a communicator's {@code order}, a stream's own, a device launcher's {@code launchLock}, and a
 * connection's monitor. The first and third make a transport's calls one at a time; no monitor is held during one. The
 * component's monitor, then that of {@code Providers}, order upgrades; a split takes them under {@code order}.
 */
@NullMarked
package dev.hotbay.collective.internal;

import org.jspecify.annotations.NullMarked;
