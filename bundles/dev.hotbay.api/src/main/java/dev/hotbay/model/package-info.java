/** Runs models on Hotbay's tensors, and swaps them while they serve. */
@Export
@Version("1.0.0")
@NullMarked
package dev.hotbay.model;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
