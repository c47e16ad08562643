/** The conformance kit: a frame that runs checks, and one file of checks for each topic. */
@NullMarked
package dev.hotbay.conformance.internal;

import org.jspecify.annotations.NullMarked;
