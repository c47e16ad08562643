/** Direct storage on AMD GPUs. */
@NullMarked
package dev.hotbay.storage.hipfile.internal;

import org.jspecify.annotations.NullMarked;
