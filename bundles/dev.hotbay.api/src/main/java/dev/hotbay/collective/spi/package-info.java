/** What a transport implements. Start at {@link dev.hotbay.collective.spi.CollectiveProvider}. */
@Export
@Version("1.1.0")
@NullMarked
package dev.hotbay.collective.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
