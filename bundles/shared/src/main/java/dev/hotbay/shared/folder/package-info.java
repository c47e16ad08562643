/** Folders through which the processes of one user meet. */
@NullMarked
package dev.hotbay.shared.folder;

import org.jspecify.annotations.NullMarked;
