/** Waiting for a vendor's collective library without ever hanging in it. */
@NullMarked
package dev.hotbay.shared.transport;

import org.jspecify.annotations.NullMarked;
