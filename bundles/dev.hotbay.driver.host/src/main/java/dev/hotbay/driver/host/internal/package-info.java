/** The host as a device. */
@NullMarked
package dev.hotbay.driver.host.internal;

import org.jspecify.annotations.NullMarked;
