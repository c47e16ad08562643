/** CPython in this process, which shares tensors with Java without a copy. */
@Export
@Version("1.1.0")
@NullMarked
package dev.hotbay.python;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
