/** What every part of Hotbay shares: ownership, scopes, completion, status and errors. */
@Export
@Version("1.1.0")
@NullMarked
package dev.hotbay.core;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
