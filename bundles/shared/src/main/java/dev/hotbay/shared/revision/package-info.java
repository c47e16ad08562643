/** The rule that picks one among the installed revisions of a driver, transport, storage provider or engine. */
@NullMarked
package dev.hotbay.shared.revision;

import org.jspecify.annotations.NullMarked;
