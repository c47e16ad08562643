/** What a device vendor implements, and the few hooks that pools and transports need. */
@Export
@Version("1.1.0")
@NullMarked
package dev.hotbay.device.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
