/** Private copies of a model's files. */
@NullMarked
package dev.hotbay.model.internal.snapshot;

import org.jspecify.annotations.NullMarked;
