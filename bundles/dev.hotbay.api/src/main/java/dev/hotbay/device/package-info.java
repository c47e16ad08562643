/** Devices and what lives on them: buffers, tensors, streams, events and graphs. Any thread may call any of it. */
@Export
@Version("1.1.0")
@NullMarked
package dev.hotbay.device;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
