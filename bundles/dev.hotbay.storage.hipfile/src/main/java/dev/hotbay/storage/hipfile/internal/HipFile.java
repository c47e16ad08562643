package dev.hotbay.storage.hipfile.internal;

import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.MemoryLayout.unionLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.CName;
import java.lang.foreign.StructLayout;

/** The part of hipFile that Hotbay calls. */
@CHeader("hipfile.h")
final class HipFile {
    @CName("hipFileHandleTypeOpaqueFD")
    static final int HANDLE_TYPE_OPAQUE_FD = 1;

    static final int HIPFILE_STREAM_FIXED_BUF_OFFSET = 1;
    static final int HIPFILE_STREAM_FIXED_FILE_OFFSET = 2;
    static final int HIPFILE_STREAM_FIXED_FILE_SIZE = 4;

    static final StructLayout ERROR = structLayout(JAVA_INT.withName("err"), JAVA_INT.withName("hip_drv_err"))
            .withName("hipFileError_t");
    static final StructLayout DESCRIPTOR = structLayout(
                    JAVA_INT.withName("type"),
                    paddingLayout(4),
                    unionLayout(JAVA_INT.withName("fd"), ADDRESS.withName("hFile"))
                            .withName("handle"),
                    ADDRESS.withName("fs_ops"))
            .withName("hipFileDescr_t");

    static final CFunction GET_OP_ERROR_STRING = CFunction.of("hipFileGetOpErrorString", ADDRESS, JAVA_INT);
    static final CFunction DRIVER_OPEN = CFunction.of("hipFileDriverOpen", ERROR);
    static final CFunction DRIVER_CLOSE = CFunction.of("hipFileDriverClose", ERROR);
    static final CFunction HANDLE_REGISTER = CFunction.of("hipFileHandleRegister", ERROR, ADDRESS, ADDRESS);
    static final CFunction HANDLE_DEREGISTER = CFunction.ofVoid("hipFileHandleDeregister", ADDRESS);
    static final CFunction BUF_REGISTER = CFunction.of("hipFileBufRegister", ERROR, ADDRESS, JAVA_LONG, JAVA_INT);
    static final CFunction BUF_DEREGISTER = CFunction.of("hipFileBufDeregister", ERROR, ADDRESS);
    static final CFunction STREAM_REGISTER = CFunction.of("hipFileStreamRegister", ERROR, ADDRESS, JAVA_INT);
    static final CFunction STREAM_DEREGISTER = CFunction.of("hipFileStreamDeregister", ERROR, ADDRESS);
    static final CFunction READ =
            CFunction.of("hipFileRead", JAVA_LONG, ADDRESS, ADDRESS, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    static final CFunction WRITE =
            CFunction.of("hipFileWrite", JAVA_LONG, ADDRESS, ADDRESS, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    static final CFunction READ_ASYNC =
            CFunction.of("hipFileReadAsync", ERROR, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    static final CFunction WRITE_ASYNC =
            CFunction.of("hipFileWriteAsync", ERROR, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS);

    private HipFile() {}
}
