package dev.hotbay.storage.cufile.internal;

import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.MemoryLayout.unionLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import java.lang.foreign.StructLayout;

/** The part of cuFile that Hotbay calls. */
@CHeader("cufile.h")
final class CuFile {
    static final int CU_FILE_HANDLE_TYPE_OPAQUE_FD = 1;
    static final int CU_FILE_STREAM_FIXED_BUF_OFFSET = 1;
    static final int CU_FILE_STREAM_FIXED_FILE_OFFSET = 2;
    static final int CU_FILE_STREAM_FIXED_FILE_SIZE = 4;

    /** The number of a bit in {@code dcontrolflags}. Each of its other bits allows or forces ordinary I/O. */
    static final int CU_FILE_USE_POLL_MODE = 0;

    /** The number of a bit in {@code fflags}. */
    static final int CU_FILE_P2P_SUPPORTED = 4;

    static final StructLayout ERROR =
            structLayout(JAVA_INT.withName("err"), JAVA_INT.withName("cu_err")).withName("CUfileError_t");
    static final StructLayout DESCRIPTOR = structLayout(
                    JAVA_INT.withName("type"),
                    paddingLayout(4),
                    unionLayout(JAVA_INT.withName("fd"), ADDRESS.withName("handle"))
                            .withName("handle"),
                    ADDRESS.withName("fs_ops"))
            .withName("CUfileDescr_t");
    static final StructLayout DRIVER_PROPERTIES = structLayout(
                    structLayout(
                                    JAVA_INT.withName("major_version"),
                                    JAVA_INT.withName("minor_version"),
                                    JAVA_LONG.withName("poll_thresh_size"),
                                    JAVA_LONG.withName("max_direct_io_size"),
                                    JAVA_INT.withName("dstatusflags"),
                                    JAVA_INT.withName("dcontrolflags"))
                            .withName("nvfs"),
                    JAVA_INT.withName("fflags"),
                    JAVA_INT.withName("max_device_cache_size"),
                    JAVA_INT.withName("per_buffer_cache_size"),
                    JAVA_INT.withName("max_device_pinned_mem_size"),
                    JAVA_INT.withName("max_batch_io_size"),
                    JAVA_INT.withName("max_batch_io_timeout_msecs"))
            .withName("CUfileDrvProps_t");

    static final CFunction DRIVER_OPEN = CFunction.of("cuFileDriverOpen", ERROR);
    static final CFunction DRIVER_CLOSE = CFunction.of("cuFileDriverClose_v2", ERROR);
    static final CFunction DRIVER_GET_PROPERTIES = CFunction.of("cuFileDriverGetProperties", ERROR, ADDRESS);
    static final CFunction HANDLE_REGISTER = CFunction.of("cuFileHandleRegister", ERROR, ADDRESS, ADDRESS);
    static final CFunction HANDLE_DEREGISTER = CFunction.ofVoid("cuFileHandleDeregister", ADDRESS);
    static final CFunction BUF_REGISTER = CFunction.of("cuFileBufRegister", ERROR, ADDRESS, JAVA_LONG, JAVA_INT);
    static final CFunction BUF_DEREGISTER = CFunction.of("cuFileBufDeregister", ERROR, ADDRESS);
    static final CFunction STREAM_REGISTER = CFunction.of("cuFileStreamRegister", ERROR, ADDRESS, JAVA_INT);
    static final CFunction STREAM_DEREGISTER = CFunction.of("cuFileStreamDeregister", ERROR, ADDRESS);
    static final CFunction READ =
            CFunction.of("cuFileRead", JAVA_LONG, ADDRESS, ADDRESS, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    static final CFunction WRITE =
            CFunction.of("cuFileWrite", JAVA_LONG, ADDRESS, ADDRESS, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    static final CFunction READ_ASYNC =
            CFunction.of("cuFileReadAsync", ERROR, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    static final CFunction WRITE_ASYNC =
            CFunction.of("cuFileWriteAsync", ERROR, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS);

    private CuFile() {}
}
