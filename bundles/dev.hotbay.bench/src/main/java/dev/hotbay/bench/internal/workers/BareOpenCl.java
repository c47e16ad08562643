package dev.hotbay.bench.internal.workers;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.bench.internal.support.Native;
import dev.hotbay.device.DeviceStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;

/** OpenCL by bare FFM calls, on a plain queue of its own in Hotbay's context. What it makes lasts until the process ends. */
final class BareOpenCl {
    private static final int QUEUE_CONTEXT = 0x1090;
    private static final int QUEUE_DEVICE = 0x1091;

    private static final SymbolLookup LIBRARY = Native.loaded("libOpenCL.so");
    private static final MethodHandle QUEUE_INFO =
            Native.function(LIBRARY, "clGetCommandQueueInfo", JAVA_LONG, JAVA_INT, JAVA_LONG, ADDRESS, JAVA_LONG);
    private static final MethodHandle CREATE_QUEUE =
            creator("clCreateCommandQueueWithProperties", JAVA_LONG, JAVA_LONG, JAVA_LONG, ADDRESS);
    private static final MethodHandle CREATE_PROGRAM =
            creator("clCreateProgramWithSource", JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS);
    private static final MethodHandle BUILD =
            Native.function(LIBRARY, "clBuildProgram", JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    private static final MethodHandle CREATE_KERNEL = creator("clCreateKernel", JAVA_LONG, ADDRESS, ADDRESS);
    private static final MethodHandle SET_POINTER =
            Native.function(LIBRARY, "clSetKernelArgSVMPointer", JAVA_LONG, JAVA_INT, JAVA_LONG);
    private static final MethodHandle LAUNCH = Native.function(
            LIBRARY,
            "clEnqueueNDRangeKernel",
            JAVA_LONG,
            JAVA_LONG,
            JAVA_INT,
            JAVA_LONG,
            JAVA_LONG,
            JAVA_LONG,
            JAVA_INT,
            JAVA_LONG,
            JAVA_LONG);
    private static final MethodHandle COPY = Native.function(
            LIBRARY,
            "clEnqueueSVMMemcpy",
            JAVA_LONG,
            JAVA_INT,
            JAVA_LONG,
            JAVA_LONG,
            JAVA_LONG,
            JAVA_INT,
            JAVA_LONG,
            JAVA_LONG);
    private static final MethodHandle FINISH = Native.function(LIBRARY, "clFinish", JAVA_LONG);

    private final Arena arena = Arena.global();
    private final MemorySegment out = arena.allocate(JAVA_LONG);
    private final long context;
    private final long queue;

    /** @param other only tells it the context and the device */
    BareOpenCl(DeviceStream other) throws Throwable {
        context = ask(other.handle(), QUEUE_CONTEXT);
        queue = created((long) CREATE_QUEUE.invokeExact(context, ask(other.handle(), QUEUE_DEVICE), 0L, out));
    }

    void copy(long target, long source, long bytes) throws Throwable {
        Native.check((int) COPY.invokeExact(queue, 0, target, source, bytes, 0, 0L, 0L));
    }

    void finish() throws Throwable {
        Native.check((int) FINISH.invokeExact(queue));
    }

    /** Builds a kernel that takes one pointer, and gives what launches one group of it so many times. */
    Sampler.Batch launcher(String source, String name, long threads, long argument) throws Throwable {
        MemorySegment sources = arena.allocateFrom(ADDRESS, arena.allocateFrom(source));
        long program = created((long) CREATE_PROGRAM.invokeExact(context, 1, sources, 0L, out));
        Native.check((int) BUILD.invokeExact(program, 0, 0L, 0L, 0L, 0L));
        long kernel = created((long) CREATE_KERNEL.invokeExact(program, arena.allocateFrom(name), out));
        long size = arena.allocateFrom(JAVA_LONG, threads).address();
        return launches -> {
            for (int launch = 0; launch < launches; launch++) {
                Native.check((int) SET_POINTER.invokeExact(kernel, 0, argument));
                Native.check((int) LAUNCH.invokeExact(queue, kernel, 1, 0L, size, size, 0, 0L, 0L));
            }
        };
    }

    private long ask(long of, int what) throws Throwable {
        Native.check((int) QUEUE_INFO.invokeExact(of, what, out.byteSize(), out, 0L));
        return out.get(JAVA_LONG, 0);
    }

    private long created(long handle) {
        Native.check(out.get(JAVA_INT, 0));
        return handle;
    }

    private static MethodHandle creator(String name, MemoryLayout... parameters) {
        return Linker.nativeLinker()
                .downcallHandle(LIBRARY.findOrThrow(name), FunctionDescriptor.of(JAVA_LONG, parameters));
    }
}
