/** Hotbay's metrics for Micrometer, which the application brings. */
@Export
@Version("1.0.0")
@NullMarked
package dev.hotbay.micrometer;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
