/** The safetensors format and its index: parsed, checked and written, with no device in sight. */
@NullMarked
package dev.hotbay.safetensors.internal.format;

import org.jspecify.annotations.NullMarked;
