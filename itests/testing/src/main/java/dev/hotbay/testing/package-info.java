/** Emulated accelerators for an application's tests: see {@link dev.hotbay.testing.EmulatedStack}. */
@Export
@Version("1.0.0")
@NullMarked
package dev.hotbay.testing;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
