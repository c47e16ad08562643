package dev.hotbay.driver.rocm.internal;

import dev.hotbay.device.LaunchShape;
import dev.hotbay.device.spi.Kernels;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.driver.Abilities;
import dev.hotbay.shared.kernel.ImageFormat;
import dev.hotbay.shared.kernel.Modules;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * HIP's modules and launches. HIP has no call that lists a kernel's parameters.
 *
 * @param settings gives the path that one of the driver's settings holds
 */
record HipKernels(Modules modules, Function<String, Optional<Path>> settings) implements Kernels {
    private static final List<ImageFormat> FORMATS =
            List.of(ImageFormat.ELF, ImageFormat.OFFLOAD_BUNDLE, ImageFormat.COMPRESSED_BUNDLE);
    /** HIP reads all that the kernel takes, whatever the buffer's size. In this much, a missing argument is a zero. */
    private static final long MIN_BUFFER_BYTES = 4096;
    /** A dispatch packet counts threads, in 32 bits for each axis. */
    private static final long MAX_THREADS_PER_AXIS = 0xffff_ffffL;

    static void declare(Abilities abilities) {
        abilities.optional(
                Kernels.class,
                "kernels",
                HipModule.GET_DEVICE_PROPERTIES,
                HipModule.MODULE_LOAD_DATA,
                HipModule.MODULE_UNLOAD,
                HipModule.MODULE_GET_FUNCTION,
                HipModule.FUNC_GET_ATTRIBUTE,
                HipModule.MODULE_LAUNCH_KERNEL);
    }

    @Override
    public Owned compile(long context, String source, List<String> options) {
        HipCompiler compiler = HipCompiler.find(settings.apply("compiler"), settings.apply("library"));
        try (Scratch properties = Scratch.take(HipModule.PROPERTIES_BYTES)) {
            modules.runtime().call(HipModule.GET_DEVICE_PROPERTIES, properties.address(), context);
            String target = properties.segment().getString(HipModule.PROPERTIES_ARCH_NAME);
            return loadModule(context, compiler.compile(source, options, target));
        }
    }

    @Override
    public Owned loadModule(long context, byte[] image) {
        ImageFormat.check(image, FORMATS);
        return modules.load(context, HipModule.MODULE_LOAD_DATA, HipModule.MODULE_UNLOAD, image);
    }

    @Override
    public Optional<Owned> findKernel(long context, long module, String name) {
        return modules.find(context, HipModule.MODULE_GET_FUNCTION, HipModule.HIP_ERROR_NOT_FOUND, module, name);
    }

    /** The kernel's own limit matters: HIP answers a block above it with the code of a lost device. */
    @Override
    public Description describeKernel(long context, long kernel) {
        CFunction ofDevice = Hip.DEVICE_GET_ATTRIBUTE;
        CFunction ofKernel = HipModule.FUNC_GET_ATTRIBUTE;
        return new Description(
                Optional.empty(),
                LaunchShape.of(
                        modules.extent(context, ofDevice, HipModule.HIP_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, context),
                        modules.extent(context, ofDevice, HipModule.HIP_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, context),
                        modules.attribute(
                                context, ofKernel, HipModule.HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel)),
                Long.MAX_VALUE,
                modules.attribute(context, ofKernel, HipModule.HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel),
                MAX_THREADS_PER_AXIS,
                false);
    }

    /** Packs the arguments, each aligned to its size. With an array of pointers, a missing one would be followed. */
    @Override
    public void launchKernel(long context, long kernel, LaunchShape shape, List<Argument> arguments, long stream) {
        long bytes = Math.max(MIN_BUFFER_BYTES, (long) arguments.size() * Long.BYTES);
        try (Scratch buffer = Scratch.take(bytes);
                Scratch extras = Scratch.take(6L * Long.BYTES)) {
            long end = 0;
            for (Argument argument : arguments) {
                long offset = Math.ceilDiv(end, argument.bytes()) * argument.bytes();
                end = offset + argument.bytes();
                for (long at = offset; at < end; at++) {
                    buffer.segment()
                            .set(ValueLayout.JAVA_BYTE, at, (byte) (argument.bits() >>> ((at - offset) * Byte.SIZE)));
                }
            }
            long[] words = {
                HipModule.HIP_LAUNCH_PARAM_BUFFER_POINTER,
                buffer.address(),
                HipModule.HIP_LAUNCH_PARAM_BUFFER_SIZE,
                extras.address() + 5L * Long.BYTES,
                HipModule.HIP_LAUNCH_PARAM_END,
                bytes
            };
            for (int i = 0; i < words.length; i++) {
                extras.setLong((long) i * Long.BYTES, words[i]);
            }
            modules.launch(context, HipModule.MODULE_LAUNCH_KERNEL, kernel, shape, stream, 0, extras.address());
        }
    }
}
