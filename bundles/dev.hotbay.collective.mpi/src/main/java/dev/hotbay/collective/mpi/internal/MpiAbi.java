package dev.hotbay.collective.mpi.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeMemory;
import java.lang.foreign.ValueLayout;

/** The two binary interfaces of MPI, whose standard fixes only the source. */
enum MpiAbi {
    /** A handle is the address of an object, and the library exports the predefined ones. */
    OPEN_MPI,
    /** A handle is an integer. MVAPICH and Intel MPI share this interface. */
    MPICH;

    static final int MPI_SUCCESS = 0;
    static final int MPI_THREAD_SERIALIZED = 2;
    static final int MPI_THREAD_MULTIPLE = 3;

    // Room enough for either.
    static final int STATUS_BYTES = 24;
    static final int ERROR_STRING_BYTES = 512;
    static final int VERSION_STRING_BYTES = 8192;

    static MpiAbi of(NativeLibrary library) {
        return library.symbol(MpiObject.COMM_WORLD.openMpiSymbol()) != 0 ? OPEN_MPI : MPICH;
    }

    ValueLayout handle() {
        return this == OPEN_MPI ? ADDRESS : JAVA_INT;
    }

    long readHandle(long address) {
        return this == OPEN_MPI ? NativeMemory.ALL.get(JAVA_LONG, address) : NativeMemory.ALL.get(JAVA_INT, address);
    }

    void writeHandle(long address, long handle) {
        if (this == OPEN_MPI) {
            NativeMemory.ALL.set(JAVA_LONG, address, handle);
        } else {
            NativeMemory.ALL.set(JAVA_INT, address, (int) handle);
        }
    }

    long valueOf(MpiObject object, NativeLibrary library) {
        return this == OPEN_MPI ? library.symbol(object.openMpiSymbol()) : object.mpichHandle();
    }
}
