package dev.hotbay.driver.opencl.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;

/** What the driver uses of <a href="https://registry.khronos.org/OpenCL/">OpenCL</a> 2.0. Its errors are {@link ClError}. */
@CHeader({"CL/cl.h", "CL/cl_ext.h"})
final class Cl {
    static final long CL_DEVICE_TYPE_ALL = 0xFFFFFFFFL;
    static final int CL_DEVICE_SVM_COARSE_GRAIN_BUFFER = 1 << 0;
    static final int CL_MEM_READ_WRITE = 1 << 0;
    static final int CL_MEM_ALLOC_HOST_PTR = 1 << 4;
    static final int CL_MAP_READ = 1 << 0;
    static final int CL_MAP_WRITE = 1 << 1;
    static final int CL_QUEUE_PROFILING_ENABLE = 1 << 1;
    static final int CL_TRUE = 1;
    static final int CL_FALSE = 0;
    static final int CL_COMPLETE = 0x0;

    static final int CL_PLATFORM_NAME = 0x0902;
    static final int CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002;
    static final int CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005;
    static final int CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010;
    static final int CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F;
    static final int CL_DEVICE_LOCAL_MEM_SIZE = 0x1023;
    static final int CL_DEVICE_NAME = 0x102B;
    static final int CL_DRIVER_VERSION = 0x102D;
    static final int CL_DEVICE_PLATFORM = 0x1031;
    static final int CL_DEVICE_SVM_CAPABILITIES = 0x1053;
    static final int CL_CONTEXT_REFERENCE_COUNT = 0x1080;
    static final int CL_CONTEXT_PLATFORM = 0x1084;
    static final int CL_QUEUE_PROPERTIES = 0x1093;
    static final int CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3;
    static final int CL_PROFILING_COMMAND_END = 0x1283;
    static final int CL_DEVICE_UUID_KHR = 0x106A;
    static final int CL_UUID_SIZE_KHR = 16;

    static final int CL_PROGRAM_BUILD_LOG = 0x1183;
    static final int CL_KERNEL_NUM_ARGS = 0x1191;
    static final int CL_KERNEL_WORK_GROUP_SIZE = 0x11B0;
    static final int CL_KERNEL_LOCAL_MEM_SIZE = 0x11B2;
    static final int CL_KERNEL_ARG_ADDRESS_QUALIFIER = 0x1196;
    static final int CL_KERNEL_ARG_TYPE_NAME = 0x1198;
    static final int CL_KERNEL_ARG_NAME = 0x119A;
    static final int CL_KERNEL_ARG_ADDRESS_LOCAL = 0x119C;
    static final int CL_KERNEL_ARG_ADDRESS_PRIVATE = 0x119E;

    static final CFunction GET_PLATFORM_IDS = CFunction.of("clGetPlatformIDs", JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GET_PLATFORM_INFO =
            CFunction.of("clGetPlatformInfo", JAVA_INT, ADDRESS, JAVA_INT, JAVA_LONG, ADDRESS, ADDRESS);
    static final CFunction GET_DEVICE_IDS =
            CFunction.of("clGetDeviceIDs", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GET_DEVICE_INFO =
            CFunction.of("clGetDeviceInfo", JAVA_INT, ADDRESS, JAVA_INT, JAVA_LONG, ADDRESS, ADDRESS);
    static final CFunction CREATE_CONTEXT =
            CFunction.of("clCreateContext", ADDRESS, ADDRESS, JAVA_INT, ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    static final CFunction GET_CONTEXT_INFO =
            CFunction.of("clGetContextInfo", JAVA_INT, ADDRESS, JAVA_INT, JAVA_LONG, ADDRESS, ADDRESS);
    static final CFunction RELEASE_CONTEXT = CFunction.of("clReleaseContext", JAVA_INT, ADDRESS);

    static final CFunction SVM_ALLOC = CFunction.of("clSVMAlloc", ADDRESS, ADDRESS, JAVA_LONG, JAVA_LONG, JAVA_INT);
    static final CFunction SVM_FREE = CFunction.ofVoid("clSVMFree", ADDRESS, ADDRESS);
    static final CFunction CREATE_BUFFER =
            CFunction.of("clCreateBuffer", ADDRESS, ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS, ADDRESS);
    static final CFunction ENQUEUE_MAP_BUFFER = CFunction.of(
            "clEnqueueMapBuffer",
            ADDRESS,
            ADDRESS,
            ADDRESS,
            JAVA_INT,
            JAVA_LONG,
            JAVA_LONG,
            JAVA_LONG,
            JAVA_INT,
            ADDRESS,
            ADDRESS,
            ADDRESS);
    static final CFunction ENQUEUE_UNMAP_MEM_OBJECT =
            CFunction.of("clEnqueueUnmapMemObject", JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction RELEASE_MEM_OBJECT = CFunction.of("clReleaseMemObject", JAVA_INT, ADDRESS);
    static final CFunction ENQUEUE_SVM_MEMCPY = CFunction.of(
            "clEnqueueSVMMemcpy", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction ENQUEUE_SVM_MEM_FILL = CFunction.of(
            "clEnqueueSVMMemFill",
            JAVA_INT,
            ADDRESS,
            ADDRESS,
            ADDRESS,
            JAVA_LONG,
            JAVA_LONG,
            JAVA_INT,
            ADDRESS,
            ADDRESS);

    static final CFunction CREATE_COMMAND_QUEUE_WITH_PROPERTIES =
            CFunction.of("clCreateCommandQueueWithProperties", ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    static final CFunction RELEASE_COMMAND_QUEUE = CFunction.of("clReleaseCommandQueue", JAVA_INT, ADDRESS);
    static final CFunction FLUSH = CFunction.of("clFlush", JAVA_INT, ADDRESS);
    static final CFunction FINISH = CFunction.of("clFinish", JAVA_INT, ADDRESS);
    static final CFunction ENQUEUE_MARKER_WITH_WAIT_LIST =
            CFunction.of("clEnqueueMarkerWithWaitList", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction ENQUEUE_BARRIER_WITH_WAIT_LIST =
            CFunction.of("clEnqueueBarrierWithWaitList", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction GET_EVENT_INFO =
            CFunction.of("clGetEventInfo", JAVA_INT, ADDRESS, JAVA_INT, JAVA_LONG, ADDRESS, ADDRESS);
    static final CFunction GET_EVENT_PROFILING_INFO =
            CFunction.of("clGetEventProfilingInfo", JAVA_INT, ADDRESS, JAVA_INT, JAVA_LONG, ADDRESS, ADDRESS);
    static final CFunction WAIT_FOR_EVENTS = CFunction.of("clWaitForEvents", JAVA_INT, JAVA_INT, ADDRESS);
    static final CFunction RETAIN_EVENT = CFunction.of("clRetainEvent", JAVA_INT, ADDRESS);
    static final CFunction RELEASE_EVENT = CFunction.of("clReleaseEvent", JAVA_INT, ADDRESS);

    static final CFunction CREATE_PROGRAM_WITH_SOURCE =
            CFunction.of("clCreateProgramWithSource", ADDRESS, ADDRESS, JAVA_INT, ADDRESS, ADDRESS, ADDRESS);
    static final CFunction BUILD_PROGRAM =
            CFunction.of("clBuildProgram", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    static final CFunction GET_PROGRAM_BUILD_INFO =
            CFunction.of("clGetProgramBuildInfo", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT, JAVA_LONG, ADDRESS, ADDRESS);
    static final CFunction RELEASE_PROGRAM = CFunction.of("clReleaseProgram", JAVA_INT, ADDRESS);
    static final CFunction CREATE_KERNEL = CFunction.of("clCreateKernel", ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    static final CFunction GET_KERNEL_INFO =
            CFunction.of("clGetKernelInfo", JAVA_INT, ADDRESS, JAVA_INT, JAVA_LONG, ADDRESS, ADDRESS);
    static final CFunction GET_KERNEL_ARG_INFO =
            CFunction.of("clGetKernelArgInfo", JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT, JAVA_LONG, ADDRESS, ADDRESS);
    static final CFunction GET_KERNEL_WORK_GROUP_INFO =
            CFunction.of("clGetKernelWorkGroupInfo", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT, JAVA_LONG, ADDRESS, ADDRESS);
    static final CFunction RELEASE_KERNEL = CFunction.of("clReleaseKernel", JAVA_INT, ADDRESS);
    static final CFunction SET_KERNEL_ARG =
            CFunction.of("clSetKernelArg", JAVA_INT, ADDRESS, JAVA_INT, JAVA_LONG, ADDRESS);
    static final CFunction SET_KERNEL_ARG_SVM_POINTER =
            CFunction.of("clSetKernelArgSVMPointer", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS);
    static final CFunction ENQUEUE_ND_RANGE_KERNEL = CFunction.of(
            "clEnqueueNDRangeKernel",
            JAVA_INT,
            ADDRESS,
            ADDRESS,
            JAVA_INT,
            ADDRESS,
            ADDRESS,
            ADDRESS,
            JAVA_INT,
            ADDRESS,
            ADDRESS);

    private Cl() {}
}
