/** Cached page-locked host memory, for fast and asynchronous copies to and from a device. */
@Export
@Version("1.0.0")
@NullMarked
package dev.hotbay.pinned;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
