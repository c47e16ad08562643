/** Checks the arguments of calls, and describes them for a transport. */
@NullMarked
package dev.hotbay.collective.internal.call;

import org.jspecify.annotations.NullMarked;
