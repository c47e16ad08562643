/** One model as one engine has loaded it: its memory, its runners, and the binding of a run's tensors. */
@NullMarked
package dev.hotbay.model.internal.session;

import org.jspecify.annotations.NullMarked;
