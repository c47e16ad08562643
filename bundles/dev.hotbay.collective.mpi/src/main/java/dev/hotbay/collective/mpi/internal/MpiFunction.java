package dev.hotbay.collective.mpi.internal;

import static dev.hotbay.collective.mpi.internal.MpiFunction.Parameter.HANDLE;
import static dev.hotbay.collective.mpi.internal.MpiFunction.Parameter.INT;
import static dev.hotbay.collective.mpi.internal.MpiFunction.Parameter.POINTER;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.hotbay.ffm.CFunction;
import java.lang.foreign.MemoryLayout;
import java.util.List;

/** The part of MPI 3.1 that Hotbay calls. Every function returns an error code. */
@SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
enum MpiFunction {
    GET_LIBRARY_VERSION("MPI_Get_library_version", POINTER, POINTER),
    INITIALIZED("MPI_Initialized", POINTER),
    FINALIZED("MPI_Finalized", POINTER),
    INIT_THREAD("MPI_Init_thread", POINTER, POINTER, INT, POINTER),
    QUERY_THREAD("MPI_Query_thread", POINTER),
    FINALIZE("MPI_Finalize"),
    ERROR_STRING("MPI_Error_string", INT, POINTER, POINTER),
    COMM_RANK("MPI_Comm_rank", HANDLE, POINTER),
    COMM_SIZE("MPI_Comm_size", HANDLE, POINTER),
    COMM_IDUP("MPI_Comm_idup", HANDLE, POINTER, POINTER),
    COMM_SPLIT("MPI_Comm_split", HANDLE, INT, INT, POINTER),
    COMM_SET_ERRHANDLER("MPI_Comm_set_errhandler", HANDLE, HANDLE),
    COMM_FREE("MPI_Comm_free", POINTER),
    TEST("MPI_Test", POINTER, POINTER, POINTER),
    IPROBE("MPI_Iprobe", INT, INT, HANDLE, POINTER, POINTER),
    REQUEST_FREE("MPI_Request_free", POINTER),
    GET_COUNT("MPI_Get_count", POINTER, HANDLE, POINTER),
    IBARRIER("MPI_Ibarrier", HANDLE, POINTER),
    IBCAST("MPI_Ibcast", POINTER, INT, HANDLE, INT, HANDLE, POINTER),
    IALLREDUCE("MPI_Iallreduce", POINTER, POINTER, INT, HANDLE, HANDLE, HANDLE, POINTER),
    IREDUCE("MPI_Ireduce", POINTER, POINTER, INT, HANDLE, HANDLE, INT, HANDLE, POINTER),
    IREDUCE_SCATTER_BLOCK("MPI_Ireduce_scatter_block", POINTER, POINTER, INT, HANDLE, HANDLE, HANDLE, POINTER),
    IALLGATHER("MPI_Iallgather", POINTER, INT, HANDLE, POINTER, INT, HANDLE, HANDLE, POINTER),
    IALLTOALL("MPI_Ialltoall", POINTER, INT, HANDLE, POINTER, INT, HANDLE, HANDLE, POINTER),
    IGATHER("MPI_Igather", POINTER, INT, HANDLE, POINTER, INT, HANDLE, INT, HANDLE, POINTER),
    ISCATTER("MPI_Iscatter", POINTER, INT, HANDLE, POINTER, INT, HANDLE, INT, HANDLE, POINTER),
    ISEND("MPI_Isend", POINTER, INT, HANDLE, INT, INT, HANDLE, POINTER),
    IRECV("MPI_Irecv", POINTER, INT, HANDLE, INT, INT, HANDLE, POINTER);

    enum Parameter {
        POINTER,
        INT,
        HANDLE
    }

    private final String symbol;
    private final List<Parameter> parameters;

    MpiFunction(String symbol, Parameter... parameters) {
        this.symbol = symbol;
        this.parameters = List.of(parameters);
    }

    CFunction declaration(MpiAbi abi) {
        MemoryLayout[] layouts = parameters.stream()
                .map(parameter -> switch (parameter) {
                    case POINTER -> ADDRESS;
                    case INT -> JAVA_INT;
                    case HANDLE -> abi.handle();
                })
                .toArray(MemoryLayout[]::new);
        return CFunction.of(symbol, JAVA_INT, layouts);
    }

    @Override
    public String toString() {
        return symbol;
    }
}
