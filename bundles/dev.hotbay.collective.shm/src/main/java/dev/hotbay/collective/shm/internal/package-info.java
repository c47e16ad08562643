/** Collectives between the processes of one machine, through a file that they all map. */
@NullMarked
package dev.hotbay.collective.shm.internal;

import org.jspecify.annotations.NullMarked;
