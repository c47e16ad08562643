/**
 * Wiring, settings, and the views that applications get. The work is done in the rooms below, each of which imports only
 * from those after it: {@code kernel}, {@code graph}, {@code transfer}, {@code stream}, {@code memory}, {@code scope}, {@code cache} and
 * {@code driver}.
 */
@NullMarked
package dev.hotbay.device.internal;

import org.jspecify.annotations.NullMarked;
