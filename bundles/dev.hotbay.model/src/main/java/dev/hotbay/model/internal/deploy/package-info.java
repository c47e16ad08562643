/** Serves the models in a deploy folder. */
@NullMarked
package dev.hotbay.model.internal.deploy;

import org.jspecify.annotations.NullMarked;
