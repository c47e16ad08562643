/** What a run and its workers both need: arguments, resources and native calls. */
@NullMarked
package dev.hotbay.bench.internal.support;

import org.jspecify.annotations.NullMarked;
