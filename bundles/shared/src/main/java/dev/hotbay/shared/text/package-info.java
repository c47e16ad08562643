/** Shows text that came from a user or a file without letting it act. */
@NullMarked
package dev.hotbay.shared.text;

import org.jspecify.annotations.NullMarked;
