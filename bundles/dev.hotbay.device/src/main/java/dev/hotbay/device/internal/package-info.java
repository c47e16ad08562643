/** Devices on top of thin drivers: ownership, stream order, capture and upgrades. */
@NullMarked
package dev.hotbay.device.internal;

import org.jspecify.annotations.NullMarked;
