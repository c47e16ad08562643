/** What a vendor implements to move bytes between files and its devices without the host. */
@Export
@Version("1.1.0")
@NullMarked
package dev.hotbay.storage.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
