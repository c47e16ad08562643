/** The hotbay command. Not part of the API. */
@NullMarked
package dev.hotbay.internal.cli;

import org.jspecify.annotations.NullMarked;
