/**
 * DLPack 1.3 for Java: its data and device types, and ownership of its two tensor structs.
 *
 * <p>A producer describes its memory with a {@link dev.hotbay.dlpack.TensorDescriptor} and exports it as a
 * {@link dev.hotbay.dlpack.ManagedTensor}. A consumer adopts one, and closes it when it is done with the memory.
 */
@Export
@Version("1.1.0")
@NullMarked
package dev.hotbay.dlpack;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
