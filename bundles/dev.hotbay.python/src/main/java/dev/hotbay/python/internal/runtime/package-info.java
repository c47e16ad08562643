/**
 * The interpreter's life, and the threads that enter and leave it.
 *
 * <p>Locks are taken in this order: the monitor that starts the interpreter, a permit of its gate, the interpreter lock.
 */
@NullMarked
package dev.hotbay.python.internal.runtime;

import org.jspecify.annotations.NullMarked;
