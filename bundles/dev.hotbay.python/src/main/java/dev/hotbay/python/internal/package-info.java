/**
 * CPython in this process.
 *
 * <p>{@code Interpreter} and {@code NativeModule} are permanent, and made of JDK types. A {@code Session} is what one
 * activation of the bundle plugs into them. A Python object is a {@code long}, and unless a method says otherwise it
 * needs the interpreter lock, borrows its arguments and returns a new reference.
 */
@NullMarked
package dev.hotbay.python.internal;

import org.jspecify.annotations.NullMarked;
