/** Hotbay for a plain Java program: see {@link dev.hotbay.Hotbay}. */
@Export
@Version("1.0.0")
@NullMarked
package dev.hotbay;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
