package dev.hotbay.driver.opencl.internal;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.CompilationException;
import dev.hotbay.device.LaunchShape;
import dev.hotbay.device.LaunchShape.Extent;
import dev.hotbay.device.spi.Kernels;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Kernels in OpenCL C. A {@code __local} pointer takes no argument: it gets the launch's shared memory. */
record OpenClKernels(OpenClRuntime cl) implements Kernels.Recording {
    /** OpenCL has no query for a grid's limit. PoCL counts all its groups in 32 bits, and aborts if that wraps to 0. */
    private static final long MAX_GRID = Integer.MAX_VALUE;

    @Override
    public Owned compile(long context, String source, List<String> options) {
        ContextState state = new ContextState(cl, context);
        try (Scratch text = Scratch.of(source);
                Scratch flags = Scratch.of(commandLine(options));
                Scratch list = Scratch.take(Long.BYTES)) {
            list.setLong(0, text.address());
            Owned program = owned(
                    Cl.RELEASE_PROGRAM,
                    cl.create(Cl.CREATE_PROGRAM_WITH_SOURCE, state.context(), 1, list.address(), 0));
            try {
                int code = SignalHandlers.keptAcross(
                        () -> cl.tryCall(Cl.BUILD_PROGRAM, program.handle(), 0, 0, flags.address(), 0, 0));
                if (code == ClError.CL_BUILD_PROGRAM_FAILURE
                        || code == ClError.CL_INVALID_BUILD_OPTIONS
                        || code == ClError.CL_INVALID_COMPILER_OPTIONS) {
                    throw new CompilationException(
                            "clBuildProgram failed with code " + code + " (" + cl.errorName(code)
                                    + "). Correct the source or the options.",
                            code,
                            cl.text(
                                    Cl.GET_PROGRAM_BUILD_INFO,
                                    program.handle(),
                                    state.device(),
                                    Cl.CL_PROGRAM_BUILD_LOG));
                }
                cl.check(Cl.BUILD_PROGRAM, code);
                return program;
            } catch (RuntimeException failure) {
                cl.undo(program.release());
                throw failure;
            }
        }
    }

    @Override
    public Owned loadModule(long context, byte[] image) {
        throw new UnavailableException("The OpenCL driver loads no images, as each runtime has a format of its own"
                + " that cannot be checked. Give the OpenCL C source to compile.");
    }

    @Override
    public Optional<Owned> findKernel(long context, long module, String name) {
        try (Scratch text = Scratch.of(name);
                Scratch code = Scratch.take(Integer.BYTES)) {
            long kernel = cl.function(Cl.CREATE_KERNEL).call(module, text.address(), code.address());
            if (code.getInt(0) == ClError.CL_INVALID_KERNEL_NAME) {
                return Optional.empty();
            }
            cl.check(Cl.CREATE_KERNEL, code.getInt(0));
            return Optional.of(owned(Cl.RELEASE_KERNEL, kernel));
        }
    }

    @Override
    public Description describeKernel(long context, long kernel) {
        long device = new ContextState(cl, context).device();
        int count = parameterCount(kernel);
        List<Parameter> parameters = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            long space = addressSpace(kernel, index);
            if (space != Cl.CL_KERNEL_ARG_ADDRESS_LOCAL) {
                parameters.add(parameter(kernel, index, space));
            }
        }
        int locals = count - parameters.size();
        long freeLocalBytes = cl.number(Cl.GET_DEVICE_INFO, device, Cl.CL_DEVICE_LOCAL_MEM_SIZE)
                - cl.number(Cl.GET_KERNEL_WORK_GROUP_INFO, kernel, device, Cl.CL_KERNEL_LOCAL_MEM_SIZE);
        // PoCL would queue such a kernel, and crash when it runs.
        if (freeLocalBytes < 0) {
            throw new IllegalArgumentException("Cannot use a kernel whose __local variables take " + -freeLocalBytes
                    + " bytes more than the device has. Make them smaller.");
        }
        long[] block = cl.numbers(Cl.GET_DEVICE_INFO, device, Cl.CL_DEVICE_MAX_WORK_ITEM_SIZES);
        return new Description(
                Optional.of(parameters),
                LaunchShape.of(
                        new Extent(MAX_GRID, MAX_GRID, MAX_GRID),
                        new Extent(block[0], block[1], block[2]),
                        freeLocalBytes / Math.max(1, locals)),
                MAX_GRID,
                cl.number(Cl.GET_KERNEL_WORK_GROUP_INFO, kernel, device, Cl.CL_KERNEL_WORK_GROUP_SIZE),
                Long.MAX_VALUE,
                locals > 0);
    }

    @Override
    public void launchKernel(long context, long kernel, LaunchShape shape, List<Argument> arguments, long stream) {
        launch(context, kernel, shape, arguments, stream, 0);
    }

    /** A marker would cost as much again as a small launch does. */
    @Override
    public void launchAndRecord(
            long context, long kernel, LaunchShape shape, List<Argument> arguments, long stream, long event) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            launch(context, kernel, shape, arguments, stream, out.address());
            new Events(cl, new ContextState(cl, context)).set(event, out.getLong(0));
        }
    }

    private void launch(
            long context, long kernel, LaunchShape shape, List<Argument> arguments, long stream, long eventOut) {
        Extent grid = shape.grid();
        Extent block = shape.block();
        long[] globalThenLocal = {
            grid.x() * block.x(), grid.y() * block.y(), grid.z() * block.z(), block.x(), block.y(), block.z()
        };
        int axes = globalThenLocal[2] > 1 ? 3 : globalThenLocal[1] > 1 ? 2 : 1;
        try (Scratch sizes = Scratch.take(6L * Long.BYTES);
                HeldMutex _ = new ContextState(cl, context).lockKernels()) {
            for (int i = 0; i < globalThenLocal.length; i++) {
                sizes.setLong((long) i * Long.BYTES, globalThenLocal[i]);
            }
            setArguments(kernel, arguments, shape.sharedBytes());
            long global = sizes.address();
            long local = global + 3L * Long.BYTES;
            cl.enqueue(Cl.ENQUEUE_ND_RANGE_KERNEL, stream, kernel, axes, 0, global, local, 0, 0, eventOut);
        }
    }

    private void setArguments(long kernel, List<Argument> arguments, long sharedBytes) {
        int count = parameterCount(kernel);
        int next = 0;
        try (Scratch value = Scratch.take(Long.BYTES)) {
            for (int index = 0; index < count; index++) {
                if (count > arguments.size() && addressSpace(kernel, index) == Cl.CL_KERNEL_ARG_ADDRESS_LOCAL) {
                    cl.call(Cl.SET_KERNEL_ARG, kernel, index, sharedBytes, 0);
                    continue;
                }
                Argument argument = arguments.get(next++);
                if (argument.kind() == Kind.ADDRESS) {
                    cl.call(Cl.SET_KERNEL_ARG_SVM_POINTER, kernel, index, argument.bits());
                } else {
                    value.setLong(0, argument.bits());
                    cl.call(Cl.SET_KERNEL_ARG, kernel, index, argument.bytes(), value.address());
                }
            }
        }
    }

    private int parameterCount(long kernel) {
        return (int) cl.number(Cl.GET_KERNEL_INFO, kernel, Cl.CL_KERNEL_NUM_ARGS);
    }

    private long addressSpace(long kernel, int index) {
        return cl.number(Cl.GET_KERNEL_ARG_INFO, kernel, index, Cl.CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    }

    /** OpenCL gives a type's name as it was written, and no size. */
    private Parameter parameter(long kernel, int index, long space) {
        String type = cl.text(Cl.GET_KERNEL_ARG_INFO, kernel, index, Cl.CL_KERNEL_ARG_TYPE_NAME);
        String declaration = type + " " + cl.text(Cl.GET_KERNEL_ARG_INFO, kernel, index, Cl.CL_KERNEL_ARG_NAME);
        if (space != Cl.CL_KERNEL_ARG_ADDRESS_PRIVATE) {
            // Images and pipes are in the global space too, and are objects that Hotbay does not make.
            return new Parameter(declaration, Long.BYTES, type.endsWith("*") ? Set.of(Kind.ADDRESS) : Set.of());
        }
        return switch (type) {
            case "char", "uchar" -> new Parameter(declaration, Byte.BYTES, Set.of(Kind.INTEGER));
            case "short", "ushort", "half" -> new Parameter(declaration, Short.BYTES, Set.of(Kind.INTEGER));
            case "int", "uint" -> new Parameter(declaration, Integer.BYTES, Set.of(Kind.INTEGER));
            case "long", "ulong" -> new Parameter(declaration, Long.BYTES, Set.of(Kind.INTEGER));
            case "float" -> new Parameter(declaration, Float.BYTES, Set.of(Kind.FLOATING_POINT));
            case "double" -> new Parameter(declaration, Double.BYTES, Set.of(Kind.FLOATING_POINT));
            case "sampler_t", "queue_t" -> new Parameter(declaration, Long.BYTES, Set.of());
            default -> probe(kernel, index, declaration);
        };
    }

    /**
     * Learns the size of a typedef, a vector or a struct from the one that the runtime accepts for it. PoCL accepts any
     * for a struct, and the kernel would then read past the argument, so there nothing fits.
     */
    private Parameter probe(long kernel, int index, String declaration) {
        try (Scratch zero = Scratch.take(Long.BYTES)) {
            int[] sizes = IntStream.of(Byte.BYTES, Short.BYTES, Integer.BYTES, Long.BYTES)
                    .filter(bytes -> cl.tryCall(Cl.SET_KERNEL_ARG, kernel, index, bytes, zero.address()) == 0)
                    .toArray();
            return sizes.length == 1
                    ? new Parameter(declaration, sizes[0], Set.of(Kind.INTEGER, Kind.FLOATING_POINT))
                    : new Parameter(declaration, 0, Set.of());
        }
    }

    private Owned owned(CFunction release, long handle) {
        return new Owned(handle, RecordedCalls.NONE.then(cl.function(release), handle));
    }

    private static String commandLine(List<String> options) {
        String line = ("-cl-kernel-arg-info " + String.join(" ", options)).stripTrailing();
        // PoCL takes the next word without looking whether there is one, and crashes.
        if (line.endsWith(" -D") || line.endsWith(" -I")) {
            throw new CompilationException(
                    "Cannot compile with options that end in" + line.substring(line.lastIndexOf(' '))
                            + ". Give a macro after -D, and a folder after -I.",
                    ClError.CL_INVALID_BUILD_OPTIONS,
                    "");
        }
        return line;
    }
}
