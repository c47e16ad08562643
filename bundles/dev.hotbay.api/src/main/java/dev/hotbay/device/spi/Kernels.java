package dev.hotbay.device.spi;

import dev.hotbay.device.LaunchShape;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * The ability to load kernels, and to launch them on a stream of {@link Streams}. Hotbay checks each launch against the
 * kernel's {@link Description}, and releases a module after its kernels, their launches and the graphs that hold those.
 *
 * @since 1.1
 */
@ConsumerType
public interface Kernels {
    /** What an argument is. */
    enum Kind {
        /** The address of device memory, or 0 for memory of no bytes. */
        ADDRESS,
        /** An integer. */
        INTEGER,
        /** A floating-point number. */
        FLOATING_POINT
    }

    /**
     * One argument of a launch.
     *
     * @param kind what it is
     * @param bytes its size: 1, 2, 4 or 8
     * @param bits its value, in the low bytes
     */
    record Argument(Kind kind, int bytes, long bits) {}

    /**
     * What a vendor knows of one parameter.
     *
     * @param declaration how an error names it, such as {@code float factor}; empty if that is unknown
     * @param bytes its size, or 0 if that is unknown
     * @param kinds the arguments that may fit it
     */
    record Parameter(String declaration, int bytes, Set<Kind> kinds) {
        /** Copies the kinds. */
        public Parameter {
            kinds = Set.copyOf(kinds);
        }
    }

    /**
     * What a launch of one kernel on its device must keep to.
     *
     * @param parameters those that take an argument, in order; nothing if the vendor cannot tell
     * @param largest the limit along each axis of a grid and of a block, and of dynamic shared memory
     * @param maxBlocks the limit of all axes of a grid together
     * @param maxThreadsPerBlock the limit of all axes of a block together
     * @param maxThreadsPerAxis the limit of a grid times a block, along each axis
     * @param needsSharedMemory whether it is known to need dynamic shared memory
     */
    record Description(
            Optional<List<Parameter>> parameters,
            LaunchShape largest,
            long maxBlocks,
            long maxThreadsPerBlock,
            long maxThreadsPerAxis,
            boolean needsSharedMemory) {}

    /**
     * Compiles source for the device, and loads the result.
     *
     * @param context the device
     * @param source in the vendor's language, without a zero character
     * @param options the compiler's, likewise
     * @return the module
     * @throws dev.hotbay.device.CompilationException if the compiler refuses either
     * @throws dev.hotbay.core.UnavailableException if there is no compiler
     */
    Owned compile(long context, String source, List<String> options);

    /**
     * Loads a compiled module. Vendors read an image as far as its own headers say, so the driver checks those first.
     *
     * @param context the device
     * @param image any bytes at all, which the driver copies if it needs them after the call
     * @return the module
     * @throws IllegalArgumentException if they are not a whole image of the vendor's
     * @throws dev.hotbay.core.UnavailableException if the vendor takes only source
     */
    Owned loadModule(long context, byte[] image);

    /**
     * Looks a kernel up. Hotbay asks once for each name that is found.
     *
     * @param context the device
     * @param module its module
     * @param name its symbol, which is not empty and has no zero character
     * @return the kernel, which many threads may launch at once; nothing if the module has none of that name
     */
    Optional<Owned> findKernel(long context, long module, String name);

    /**
     * Asks what a kernel takes.
     *
     * @param context the device
     * @param kernel the kernel
     * @return its parameters and limits
     */
    Description describeKernel(long context, long kernel);

    /**
     * Queues a kernel.
     *
     * @param context the device
     * @param kernel the kernel
     * @param shape within its limits
     * @param arguments one for each parameter, as far as those are known
     * @param stream where to queue it; it may be capturing
     */
    void launchKernel(long context, long kernel, LaunchShape shape, List<Argument> arguments, long stream);

    /**
     * Kernels of a vendor whose launch can record an event too. Hotbay tells each launch's end by an event, and otherwise
     * records that with a call of its own.
     */
    @ConsumerType
    interface Recording extends Kernels {
        /**
         * Queues a kernel and records an event after it, as {@link Streams#recordEvent} would. If it throws, it has done
         * neither.
         *
         * @param context the device
         * @param kernel the kernel
         * @param shape within its limits
         * @param arguments one for each parameter, as far as those are known
         * @param stream where to queue it; it is not capturing
         * @param event an untimed one of {@link Streams#createEvent}
         */
        void launchAndRecord(
                long context, long kernel, LaunchShape shape, List<Argument> arguments, long stream, long event);
    }
}
