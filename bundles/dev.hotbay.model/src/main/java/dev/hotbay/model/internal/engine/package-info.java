/** Which revision of each engine serves, and for how long each stays started. */
@NullMarked
package dev.hotbay.model.internal.engine;

import org.jspecify.annotations.NullMarked;
