/**
 * Tensors and plain values on their way between Java and Python: DLPack's capsules and the array interfaces.
 */
@NullMarked
package dev.hotbay.python.internal.exchange;

import org.jspecify.annotations.NullMarked;
