package dev.hotbay.collective.mpi.internal;

/** MPI's predefined objects, each named as in C without {@code MPI_}. */
enum MpiObject {
    COMM_WORLD("ompi_mpi_comm_world", 0x44000000),
    ERRORS_RETURN("ompi_mpi_errors_return", 0x54000001),
    BYTE("ompi_mpi_byte", 0x4c00010d),
    INT32_T("ompi_mpi_int32_t", 0x4c000439),
    INT64_T("ompi_mpi_int64_t", 0x4c00083a),
    UINT32_T("ompi_mpi_uint32_t", 0x4c00043d),
    UINT64_T("ompi_mpi_uint64_t", 0x4c00083e),
    FLOAT("ompi_mpi_float", 0x4c00040a),
    DOUBLE("ompi_mpi_double", 0x4c00080b),
    SUM("ompi_mpi_op_sum", 0x58000003),
    PROD("ompi_mpi_op_prod", 0x58000004);

    private final String openMpiSymbol;
    private final int mpichHandle;

    MpiObject(String openMpiSymbol, int mpichHandle) {
        this.openMpiSymbol = openMpiSymbol;
        this.mpichHandle = mpichHandle;
    }

    String openMpiSymbol() {
        return openMpiSymbol;
    }

    int mpichHandle() {
        return mpichHandle;
    }
}
