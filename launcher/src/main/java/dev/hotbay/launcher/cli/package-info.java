/** The hotbay command. Not part of the API. */
@NullMarked
package dev.hotbay.launcher.cli;

import org.jspecify.annotations.NullMarked;
