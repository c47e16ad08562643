/**
 * Revisions, contexts and deferred frees: the only package that holds a {@code Driver}.
 *
 * <p>The monitors of {@code Drivers} and {@code Reaper} are leaves: no driver, listener or release runs under them.
 */
@NullMarked
package dev.hotbay.device.internal.driver;

import org.jspecify.annotations.NullMarked;
