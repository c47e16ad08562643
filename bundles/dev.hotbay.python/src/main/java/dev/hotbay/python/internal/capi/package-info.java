/**
 * CPython's stable ABI, and checked operations on its objects.
 */
@NullMarked
package dev.hotbay.python.internal.capi;

import org.jspecify.annotations.NullMarked;
