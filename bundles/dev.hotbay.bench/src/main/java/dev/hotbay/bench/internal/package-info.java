/** The benchmarks' entry point, and what a run consists of. */
@NullMarked
package dev.hotbay.bench.internal;

import org.jspecify.annotations.NullMarked;
