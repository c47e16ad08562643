/** Loads and saves model checkpoints in the safetensors format. */
@Export
@Version("1.1.0")
@NullMarked
package dev.hotbay.checkpoint;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
