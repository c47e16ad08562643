/**
 * The {@code hotbay} module: its C-level entry points, and the functions behind them.
 */
@NullMarked
package dev.hotbay.python.internal.module;

import org.jspecify.annotations.NullMarked;
