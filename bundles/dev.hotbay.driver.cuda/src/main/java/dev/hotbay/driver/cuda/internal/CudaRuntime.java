package dev.hotbay.driver.cuda.internal;

import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.RecordedCalls.Argument;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.driver.ErrorKind;
import dev.hotbay.shared.driver.VendorRuntime;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** CUDA's devices, contexts and errors. A context is the device's primary one, which every CUDA library shares. */
final class CudaRuntime extends VendorRuntime {
    CudaRuntime(NativeLibrary library) {
        super(library, "nvidia-smi", Cuda.THREAD_EXCHANGE_STREAM_CAPTURE_MODE, Cuda.CU_STREAM_CAPTURE_MODE_RELAXED);
    }

    @Override
    protected List<DeviceInfo> discover() {
        call(Cuda.INIT, 0);
        int version = getInt(Cuda.DRIVER_GET_VERSION);
        return IntStream.range(0, getInt(Cuda.DEVICE_GET_COUNT))
                .mapToObj(ordinal -> describe(ordinal, version / 1000 + "." + version % 1000 / 10))
                .toList();
    }

    Owned open(int ordinal) {
        int device = getInt(Cuda.DEVICE_GET, ordinal);
        return new Owned(
                getLong(Cuda.DEVICE_PRIMARY_CTX_RETAIN, device),
                RecordedCalls.NONE.then(function(Cuda.DEVICE_PRIMARY_CTX_RELEASE), device));
    }

    @Override
    protected long currentContext() {
        return getLong(Cuda.CTX_GET_CURRENT);
    }

    @Override
    protected void switchTo(long context) {
        call(Cuda.CTX_PUSH_CURRENT, context);
    }

    /** The pop undoes whatever that code has made current, so there is nothing to ask. */
    @Override
    protected long switchForForeignCode(long context) {
        switchTo(context);
        return 0;
    }

    @Override
    protected void switchBack(long previous) {
        getLong(Cuda.CTX_POP_CURRENT);
    }

    @Override
    protected RecordedCalls recordedSwitch(long context) {
        return RecordedCalls.NONE
                .then(function(Cuda.CTX_PUSH_CURRENT), context)
                .defer(function(Cuda.CTX_POP_CURRENT), Argument.out(0));
    }

    @Override
    protected CFunction synchronize() {
        return Cuda.CTX_SYNCHRONIZE;
    }

    @Override
    protected String errorName(int code) {
        if (code == Cuda.CUDA_ERROR_STUB_LIBRARY) {
            // The stub fails every call, the one for names too.
            return "CUDA_ERROR_STUB_LIBRARY";
        }
        try (Scratch out = Scratch.take(Long.BYTES)) {
            return tryCall(Cuda.GET_ERROR_NAME, code, out.address()) == 0
                    ? NativeMemory.string(out.getLong(0))
                    : "not known to this CUDA";
        }
    }

    @Override
    protected ErrorKind errorKind(int code) {
        return switch (code) {
            case Cuda.CUDA_ERROR_OUT_OF_MEMORY -> ErrorKind.EXHAUSTED;
            case Cuda.CUDA_ERROR_DEINITIALIZED,
                    Cuda.CUDA_ERROR_ECC_UNCORRECTABLE,
                    Cuda.CUDA_ERROR_NVLINK_UNCORRECTABLE,
                    Cuda.CUDA_ERROR_CONTAINED,
                    Cuda.CUDA_ERROR_ILLEGAL_ADDRESS,
                    Cuda.CUDA_ERROR_LAUNCH_TIMEOUT,
                    Cuda.CUDA_ERROR_CONTEXT_IS_DESTROYED,
                    Cuda.CUDA_ERROR_ASSERT,
                    Cuda.CUDA_ERROR_HARDWARE_STACK_ERROR,
                    Cuda.CUDA_ERROR_ILLEGAL_INSTRUCTION,
                    Cuda.CUDA_ERROR_MISALIGNED_ADDRESS,
                    Cuda.CUDA_ERROR_INVALID_ADDRESS_SPACE,
                    Cuda.CUDA_ERROR_INVALID_PC,
                    Cuda.CUDA_ERROR_LAUNCH_FAILED,
                    Cuda.CUDA_ERROR_TENSOR_MEMORY_LEAK,
                    Cuda.CUDA_ERROR_MPS_CLIENT_TERMINATED,
                    Cuda.CUDA_ERROR_EXTERNAL_DEVICE -> ErrorKind.LOST;
            case Cuda.CUDA_ERROR_STUB_LIBRARY,
                    Cuda.CUDA_ERROR_DEVICE_UNAVAILABLE,
                    Cuda.CUDA_ERROR_NO_DEVICE,
                    Cuda.CUDA_ERROR_NOT_SUPPORTED,
                    Cuda.CUDA_ERROR_SYSTEM_NOT_READY,
                    Cuda.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH,
                    Cuda.CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE -> ErrorKind.UNAVAILABLE;
            default ->
                code >= Cuda.CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
                                && code <= Cuda.CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD
                        ? ErrorKind.CAPTURE
                        : ErrorKind.OTHER;
        };
    }

    @Override
    protected String remedy(int code) {
        return switch (code) {
            case Cuda.CUDA_ERROR_STUB_LIBRARY ->
                library() + " is only the toolkit's stub for linking. Install the NVIDIA driver.";
            case Cuda.CUDA_ERROR_NO_DEVICE -> "No NVIDIA GPU is visible. Check nvidia-smi and CUDA_VISIBLE_DEVICES.";
            case Cuda.CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED ->
                "Part of the range is pinned already: use it as it is.";
            case CudaModule.CUDA_ERROR_INVALID_IMAGE, CudaModule.CUDA_ERROR_INVALID_PTX ->
                "The module's code is damaged or wrong. Build it again, and see what ptxas says of it.";
            case CudaModule.CUDA_ERROR_NO_BINARY_FOR_GPU, CudaModule.CUDA_ERROR_UNSUPPORTED_PTX_VERSION ->
                "Build the module for this GPU's architecture, with a toolkit no newer than its driver.";
            default -> super.remedy(code);
        };
    }

    private DeviceInfo describe(int ordinal, String version) {
        int device = getInt(Cuda.DEVICE_GET, ordinal);
        int major = getInt(Cuda.DEVICE_GET_ATTRIBUTE, Cuda.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
        int minor = getInt(Cuda.DEVICE_GET_ATTRIBUTE, Cuda.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
        int processors = getInt(Cuda.DEVICE_GET_ATTRIBUTE, Cuda.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
        return new DeviceInfo(
                getText(Cuda.DEVICE_GET_NAME, device),
                getLong(Cuda.DEVICE_TOTAL_MEM, device),
                new DlDevice(DlDevice.CUDA, ordinal),
                new DlDevice(DlDevice.CUDA_HOST, 0),
                Map.of(
                        "uuid",
                        getUuid(Cuda.DEVICE_GET_UUID, device),
                        "architecture",
                        major + "." + minor,
                        "processors",
                        Integer.toString(processors),
                        "version",
                        version));
    }

    /** Unlike the call for one attribute, this one succeeds for a pointer that CUDA does not know, and gives zeros. */
    OptionalInt deviceOf(long address) {
        try (Scratch attributes = Scratch.take(2 * Integer.BYTES);
                Scratch values = Scratch.take(2 * Integer.BYTES);
                Scratch targets = Scratch.take(2 * Long.BYTES)) {
            attributes.setInt(0, Cuda.CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
            attributes.setInt(Integer.BYTES, Cuda.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
            targets.setLong(0, values.address());
            targets.setLong(Long.BYTES, values.address() + Integer.BYTES);
            int code = tryCall(Cuda.POINTER_GET_ATTRIBUTES, 2, attributes.address(), targets.address(), address);
            return checkOr(Cuda.POINTER_GET_ATTRIBUTES, code, Cuda.CUDA_ERROR_INVALID_VALUE)
                            && values.getInt(0) == Cuda.CU_MEMORYTYPE_DEVICE
                    ? OptionalInt.of(values.getInt(Integer.BYTES))
                    : OptionalInt.empty();
        }
    }
}
