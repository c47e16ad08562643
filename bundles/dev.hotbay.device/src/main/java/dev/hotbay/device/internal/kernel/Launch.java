package dev.hotbay.device.internal.kernel;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.device.Kernel;
import dev.hotbay.device.LaunchShape;
import dev.hotbay.device.Memory;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.internal.driver.Operation;
import dev.hotbay.device.internal.driver.Revision;
import dev.hotbay.device.internal.memory.Access;
import dev.hotbay.device.internal.memory.MemoryHandle;
import dev.hotbay.device.internal.stream.Holds;
import dev.hotbay.device.internal.stream.Work;
import dev.hotbay.device.internal.stream.WorkQueue;
import dev.hotbay.device.spi.Kernels;
import dev.hotbay.device.spi.Kernels.Argument;
import dev.hotbay.device.spi.Kernels.Kind;
import dev.hotbay.device.spi.Kernels.Parameter;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One launch that has passed its checks. It is immutable, since a software graph issues it on every replay. */
public final class Launch implements Operation.Recording {
    private static final Argument NULL_ADDRESS = new Argument(Kind.ADDRESS, Long.BYTES, 0);

    private final long kernel;
    private final LaunchShape shape;
    private final Argument[] arguments;

    /** At the index of each address. That is read on issue, since memory from a capture gets its own when it is used. */
    private final @Nullable MemoryHandle[] memory;

    private Launch(long kernel, LaunchShape shape, Argument[] arguments, @Nullable MemoryHandle[] memory) {
        this.kernel = kernel;
        this.shape = shape;
        this.arguments = arguments;
        this.memory = memory;
    }

    /** Checks a launch, and queues or captures it. */
    public static Completion submit(WorkQueue queue, Kernel wanted, LaunchShape shape, @Nullable Object[] values) {
        if (!(wanted instanceof KernelHandle kernel && kernel.module().loaded().context() == queue.context())) {
            if (wanted instanceof KernelHandle other) {
                // Its device may have this one's id, and have gone with an earlier driver.
                other.module().loaded().context().checkReady();
            }
            throw new IllegalArgumentException("Cannot launch the " + wanted + " on a stream of "
                    + queue.context().id() + ". Load its module on that device too.");
        }
        LaunchLimits.check(kernel, shape);
        Argument[] arguments = new Argument[values.length];
        @Nullable MemoryHandle[] memory = new MemoryHandle[values.length];
        List<Leasable> held = new ArrayList<>(values.length + 1);
        held.add(kernel.module().loaded());
        for (int index = 0; index < values.length; index++) {
            Object value = values[index];
            if ((value instanceof Memory plain ? Access.unspecified(MemoryHandle.of(plain)) : value)
                    instanceof Access access) {
                memory[index] = checkMemory(kernel, index, access.memory());
                arguments[index] = NULL_ADDRESS;
                held.add(access);
            } else {
                arguments[index] = scalar(kernel, index, value);
            }
        }
        kernel.description().parameters().ifPresent(parameters -> checkParameters(kernel, parameters, arguments));
        Launch launch = new Launch(kernel.entry().kernel().handle(), shape, arguments, memory);
        try {
            // Nothing says how long a kernel runs, so it counts as the longest of copies.
            return queue.submit(Work.single(launch, Long.MAX_VALUE, Holds.of(held.toArray(new Leasable[0]))));
        } finally {
            Reference.reachabilityFence(kernel);
        }
    }

    @Override
    public void issue(Revision revision, long context, long stream) {
        revision.ability(Kernels.class).launchKernel(context, kernel, shape, placed(), stream);
    }

    @Override
    public boolean canRecord(Revision revision) {
        return revision.find(Kernels.class) instanceof Kernels.Recording;
    }

    @Override
    public void issueAndRecord(Revision revision, long context, long stream, long event) {
        ((Kernels.Recording) revision.ability(Kernels.class))
                .launchAndRecord(context, kernel, shape, placed(), stream, event);
    }

    private List<Argument> placed() {
        Argument[] placed = arguments.clone();
        for (int index = 0; index < placed.length; index++) {
            MemoryHandle named = memory[index];
            if (named != null && named.byteSize() > 0) {
                placed[index] = new Argument(Kind.ADDRESS, Long.BYTES, named.firstByte());
            }
        }
        return List.of(placed);
    }

    private static MemoryHandle checkMemory(KernelHandle kernel, int index, MemoryHandle memory) {
        memory.checkOpen();
        if (memory.kind() != MemoryKind.DEVICE
                || memory.allocation().context() != kernel.module().loaded().context()) {
            throw kernel.refusal(
                    "argument " + (index + 1) + " is a " + memory + ". Copy it to that device's own memory first.");
        }
        return memory;
    }

    private static Argument scalar(KernelHandle kernel, int index, @Nullable Object value) {
        return switch (value) {
            case Boolean flag -> new Argument(Kind.INTEGER, Byte.BYTES, flag ? 1 : 0);
            case Byte number -> new Argument(Kind.INTEGER, Byte.BYTES, number);
            case Short number -> new Argument(Kind.INTEGER, Short.BYTES, number);
            case Integer number -> new Argument(Kind.INTEGER, Integer.BYTES, number);
            case Long number -> new Argument(Kind.INTEGER, Long.BYTES, number);
            case Float number -> new Argument(Kind.FLOATING_POINT, Float.BYTES, Float.floatToRawIntBits(number));
            case Double number -> new Argument(Kind.FLOATING_POINT, Double.BYTES, Double.doubleToRawLongBits(number));
            case null, default ->
                throw kernel.refusal("argument " + (index + 1) + " is "
                        + (value == null ? "null" : "a " + value.getClass().getSimpleName())
                        + ". Give a buffer, a tensor, or a boolean, byte, short, int, long, float or double.");
        };
    }

    private static void checkParameters(KernelHandle kernel, List<Parameter> parameters, Argument[] arguments) {
        if (parameters.size() != arguments.length) {
            throw kernel.refusal("it takes " + parameters.size() + " arguments, not " + arguments.length
                    + ". Give one for each of its parameters.");
        }
        for (int index = 0; index < arguments.length; index++) {
            Parameter parameter = parameters.get(index);
            Argument argument = arguments[index];
            if (parameter.kinds().isEmpty()) {
                throw kernel.refusal("no argument fits its parameter '" + parameter.declaration()
                        + "'. Make that a number or a pointer, and put a struct or a vector in a buffer.");
            }
            if (!parameter.kinds().contains(argument.kind())
                    || (parameter.bytes() != 0 && parameter.bytes() != argument.bytes())) {
                throw kernel.refusal("argument " + (index + 1) + " is " + describe(argument) + ", and its parameter "
                        + (parameter.declaration().isEmpty()
                                ? "has " + parameter.bytes() + " bytes"
                                : "is '" + parameter.declaration() + "'")
                        + ". Nothing is converted: give a value of the parameter's own type.");
            }
        }
    }

    private static String describe(Argument argument) {
        return switch (argument.kind()) {
            case ADDRESS -> "memory";
            case INTEGER -> "an integer of " + argument.bytes() + " bytes";
            case FLOATING_POINT -> argument.bytes() == Float.BYTES ? "a float" : "a double";
        };
    }
}
