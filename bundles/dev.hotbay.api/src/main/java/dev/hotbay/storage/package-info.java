/** Reads and writes between files and the memory of any device. */
@Export
@Version("1.1.0")
@NullMarked
package dev.hotbay.storage;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
