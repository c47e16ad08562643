/** Flight recorder events that cost nothing until someone records. */
@NullMarked
package dev.hotbay.shared.recording;

import org.jspecify.annotations.NullMarked;
