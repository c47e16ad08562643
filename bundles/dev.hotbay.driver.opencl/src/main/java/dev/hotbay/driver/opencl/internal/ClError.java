package dev.hotbay.driver.opencl.internal;

import dev.hotbay.ffm.CHeader;

/** The errors that the driver's calls can give. OpenCL has no function that names them. */
@CHeader({"CL/cl.h", "CL/cl_ext.h"})
final class ClError {
    static final int CL_DEVICE_NOT_FOUND = -1;
    static final int CL_DEVICE_NOT_AVAILABLE = -2;
    static final int CL_COMPILER_NOT_AVAILABLE = -3;
    static final int CL_MEM_OBJECT_ALLOCATION_FAILURE = -4;
    static final int CL_OUT_OF_RESOURCES = -5;
    static final int CL_OUT_OF_HOST_MEMORY = -6;
    static final int CL_PROFILING_INFO_NOT_AVAILABLE = -7;
    static final int CL_MEM_COPY_OVERLAP = -8;
    static final int CL_BUILD_PROGRAM_FAILURE = -11;
    static final int CL_MAP_FAILURE = -12;
    static final int CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST = -14;
    static final int CL_KERNEL_ARG_INFO_NOT_AVAILABLE = -19;
    static final int CL_INVALID_VALUE = -30;
    static final int CL_INVALID_PLATFORM = -32;
    static final int CL_INVALID_DEVICE = -33;
    static final int CL_INVALID_CONTEXT = -34;
    static final int CL_INVALID_QUEUE_PROPERTIES = -35;
    static final int CL_INVALID_COMMAND_QUEUE = -36;
    static final int CL_INVALID_MEM_OBJECT = -38;
    static final int CL_INVALID_BUILD_OPTIONS = -43;
    static final int CL_INVALID_PROGRAM = -44;
    static final int CL_INVALID_PROGRAM_EXECUTABLE = -45;
    static final int CL_INVALID_KERNEL_NAME = -46;
    static final int CL_INVALID_KERNEL = -48;
    static final int CL_INVALID_ARG_INDEX = -49;
    static final int CL_INVALID_ARG_VALUE = -50;
    static final int CL_INVALID_ARG_SIZE = -51;
    static final int CL_INVALID_KERNEL_ARGS = -52;
    static final int CL_INVALID_WORK_GROUP_SIZE = -54;
    static final int CL_INVALID_WORK_ITEM_SIZE = -55;
    static final int CL_INVALID_EVENT_WAIT_LIST = -57;
    static final int CL_INVALID_EVENT = -58;
    static final int CL_INVALID_OPERATION = -59;
    static final int CL_INVALID_BUFFER_SIZE = -61;
    static final int CL_INVALID_GLOBAL_WORK_SIZE = -63;
    static final int CL_INVALID_COMPILER_OPTIONS = -66;
    static final int CL_PLATFORM_NOT_FOUND_KHR = -1001;

    private ClError() {}
}
