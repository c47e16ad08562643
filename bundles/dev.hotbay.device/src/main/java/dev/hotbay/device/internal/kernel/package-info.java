/**
 * Modules, their kernels, and launches: each is checked, and becomes one piece of work that holds its module and memory.
 *
 * <p>A module's lock for look-ups is held across driver calls, and nothing else is taken under it but the reaper's.
 */
@NullMarked
package dev.hotbay.device.internal.kernel;

import org.jspecify.annotations.NullMarked;
