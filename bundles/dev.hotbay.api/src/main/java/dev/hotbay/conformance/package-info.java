/** Runs the checks that every driver and provider must pass. */
@Export
@Version("1.1.0")
@NullMarked
package dev.hotbay.conformance;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
