/** Collective operations between ranks. Start at {@link dev.hotbay.collective.Collectives}. */
@Export
@Version("1.1.0")
@NullMarked
package dev.hotbay.collective;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
