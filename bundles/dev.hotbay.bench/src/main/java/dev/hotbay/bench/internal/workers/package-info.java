/** The timed code, which runs in processes of its own and prints its samples. */
@NullMarked
package dev.hotbay.bench.internal.workers;

import org.jspecify.annotations.NullMarked;
