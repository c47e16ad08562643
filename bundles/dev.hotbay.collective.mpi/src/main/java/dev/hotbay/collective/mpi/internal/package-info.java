/** Collectives over Open MPI and MPICH. */
@NullMarked
package dev.hotbay.collective.mpi.internal;

import org.jspecify.annotations.NullMarked;
