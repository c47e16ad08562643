/**
 * State that belongs to the process and outlives every bundle. The Python bundle carries a copy of this package; the
 * copies meet in objects of JDK types, which hold no bundle's class loader.
 */
@NullMarked
package dev.hotbay.dlpack.internal.process;

import org.jspecify.annotations.NullMarked;
