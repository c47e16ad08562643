/**
 * Models as applications have them: generations, runs, swaps, and the return from eviction.
 *
 * <p>Locks are taken in this order: a takeover's in {@code Engines}; the scope's turn; a model's lock for reloading; the
 * monitor of {@code Engines}. A thread that has a lease on a session waits for none of them. A model's monitor guards
 * only the switch, and nothing is called under it.
 */
@NullMarked
package dev.hotbay.model.internal.serving;

import org.jspecify.annotations.NullMarked;
