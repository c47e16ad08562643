/** Counters that a bundle reports as metrics. */
@NullMarked
package dev.hotbay.shared.metric;

import org.jspecify.annotations.NullMarked;
