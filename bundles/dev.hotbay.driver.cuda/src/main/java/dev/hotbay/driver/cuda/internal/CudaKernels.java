package dev.hotbay.driver.cuda.internal;

import dev.hotbay.device.LaunchShape;
import dev.hotbay.device.spi.Kernels;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.driver.Abilities;
import dev.hotbay.shared.kernel.ImageFormat;
import dev.hotbay.shared.kernel.Modules;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * CUDA's modules and launches.
 *
 * @param settings gives the path that one of the driver's settings holds
 */
record CudaKernels(Modules modules, Function<String, Optional<Path>> settings) implements Kernels {
    private static final List<ImageFormat> FORMATS = List.of(ImageFormat.PTX, ImageFormat.ELF, ImageFormat.FATBIN);

    static void declare(Abilities abilities) {
        abilities.optional(
                Kernels.class,
                "kernels",
                Cuda.CTX_GET_DEVICE,
                CudaModule.MODULE_LOAD_DATA,
                CudaModule.MODULE_UNLOAD,
                CudaModule.MODULE_GET_FUNCTION,
                CudaModule.FUNC_GET_ATTRIBUTE,
                CudaModule.FUNC_SET_ATTRIBUTE,
                CudaModule.LAUNCH_KERNEL);
        // It came with CUDA 12.4.
        abilities.optional("check of a kernel's arguments", CudaModule.FUNC_GET_PARAM_INFO);
    }

    @Override
    public Owned compile(long context, String source, List<String> options) {
        int device = device(context);
        int capability = 10 * ofDevice(context, Cuda.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device)
                + ofDevice(context, Cuda.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
        int driverMajor = modules.runtime().getInt(Cuda.DRIVER_GET_VERSION) / 1000;
        CudaCompiler compiler = CudaCompiler.find(settings.apply("compiler"), settings.apply("library"), driverMajor);
        return loadModule(context, compiler.compile(source, options, capability));
    }

    @Override
    public Owned loadModule(long context, byte[] image) {
        ImageFormat.check(image, FORMATS);
        return modules.load(context, CudaModule.MODULE_LOAD_DATA, CudaModule.MODULE_UNLOAD, image);
    }

    /** A kernel gets more than 48 KiB of dynamic shared memory only once it has been allowed to. */
    @Override
    public Optional<Owned> findKernel(long context, long module, String name) {
        Optional<Owned> found =
                modules.find(context, CudaModule.MODULE_GET_FUNCTION, CudaModule.CUDA_ERROR_NOT_FOUND, module, name);
        found.map(Owned::handle).ifPresent(kernel -> {
            int all = ofDevice(
                    context, CudaModule.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device(context));
            int free = all - ofKernel(context, CudaModule.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel);
            int limit = CudaModule.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            if (free > ofKernel(context, limit, kernel)) {
                modules.calls().relaxed(context, CudaModule.FUNC_SET_ATTRIBUTE, kernel, limit, free);
            }
        });
        return found;
    }

    @Override
    public Description describeKernel(long context, long kernel) {
        int device = device(context);
        CFunction attribute = Cuda.DEVICE_GET_ATTRIBUTE;
        return new Description(
                modules.runtime().library().find(CudaModule.FUNC_GET_PARAM_INFO).map(_ -> parameters(context, kernel)),
                LaunchShape.of(
                        modules.extent(context, attribute, CudaModule.CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, device),
                        modules.extent(context, attribute, CudaModule.CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, device),
                        ofKernel(context, CudaModule.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel)),
                Long.MAX_VALUE,
                ofKernel(context, CudaModule.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel),
                Long.MAX_VALUE,
                false);
    }

    /** CUDA reads each argument through a pointer, and lays them out itself. */
    @Override
    public void launchKernel(long context, long kernel, LaunchShape shape, List<Argument> arguments, long stream) {
        long pointers = (long) arguments.size() * Long.BYTES;
        try (Scratch table = Scratch.take(2 * pointers + Long.BYTES)) {
            for (int i = 0; i < arguments.size(); i++) {
                long value = (long) i * Long.BYTES;
                table.setLong(value, arguments.get(i).bits());
                table.setLong(pointers + value, table.address() + value);
            }
            modules.launch(context, CudaModule.LAUNCH_KERNEL, kernel, shape, stream, table.address() + pointers, 0);
        }
    }

    /** The first index that is refused is their number. */
    private List<Parameter> parameters(long context, long kernel) {
        List<Parameter> parameters = new ArrayList<>();
        CFunction info = CudaModule.FUNC_GET_PARAM_INFO;
        try (Scratch offsetThenSize = Scratch.take(2L * Long.BYTES)) {
            long offset = offsetThenSize.address();
            while (true) {
                int code = modules.calls()
                        .tryRelaxed(context, info, kernel, parameters.size(), offset, offset + Long.BYTES);
                if (!modules.runtime().checkOr(info, code, CudaModule.CUDA_ERROR_INVALID_VALUE)) {
                    return parameters;
                }
                parameters.add(new Parameter("", offsetThenSize.getInt(Long.BYTES), EnumSet.allOf(Kind.class)));
            }
        }
    }

    private int device(long context) {
        try (Scratch out = Scratch.take(Integer.BYTES)) {
            modules.calls().relaxed(context, Cuda.CTX_GET_DEVICE, out.address());
            return out.getInt(0);
        }
    }

    private int ofDevice(long context, int attribute, int device) {
        return modules.attribute(context, Cuda.DEVICE_GET_ATTRIBUTE, attribute, device);
    }

    private int ofKernel(long context, int attribute, long kernel) {
        return modules.attribute(context, CudaModule.FUNC_GET_ATTRIBUTE, attribute, kernel);
    }
}
