/**
 * CPython in this process. Each of {@code module}, {@code exchange}, {@code runtime} and {@code capi} imports only
 * from those after it.
 *
 * <p>{@code Interpreter} and {@code NativeModule} are permanent, and made of JDK types. A {@code Session} is what one
 * activation of the bundle plugs into them. A Python object is a {@code long}, and unless a method says otherwise it
 * needs the interpreter lock, borrows its arguments and returns a new reference.
 */
@NullMarked
package dev.hotbay.python.internal;

import org.jspecify.annotations.NullMarked;
