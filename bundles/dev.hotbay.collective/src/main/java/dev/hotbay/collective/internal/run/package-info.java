/** Runs checked calls on a transport: ordering, staging, composing what it lacks, time-outs and failure. */
@NullMarked
package dev.hotbay.collective.internal.run;

import org.jspecify.annotations.NullMarked;
