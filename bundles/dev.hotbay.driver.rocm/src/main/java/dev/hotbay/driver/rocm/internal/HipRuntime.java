package dev.hotbay.driver.rocm.internal;

import dev.hotbay.core.UnavailableException;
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
import java.lang.foreign.MemoryLayout;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** HIP's devices and errors. It has a current device in place of contexts, so a context is a device's ordinal. */
final class HipRuntime extends VendorRuntime {
    /** ROCm 6 renumbered its enumerations. */
    private static final int OLDEST_MAJOR = 6;

    private volatile int majorVersion;
    private volatile int minorVersion;

    HipRuntime(NativeLibrary library) {
        super(library, "amd-smi", Hip.THREAD_EXCHANGE_STREAM_CAPTURE_MODE, Hip.HIP_STREAM_CAPTURE_MODE_RELAXED);
    }

    @Override
    protected List<DeviceInfo> discover() {
        call(Hip.INIT, 0);
        int number = getInt(Hip.RUNTIME_GET_VERSION);
        int major = number / 10_000_000;
        majorVersion = major;
        minorVersion = number / 100_000 % 100;
        String version = major + "." + minorVersion;
        if (major < OLDEST_MAJOR) {
            throw new UnavailableException(library() + " is HIP " + version + ". Install ROCm 6 or later.");
        }
        return IntStream.range(0, getInt(Hip.GET_DEVICE_COUNT))
                .mapToObj(ordinal -> describe(ordinal, version))
                .toList();
    }

    int majorVersion() {
        return majorVersion;
    }

    boolean isAtLeast(int major, int minor) {
        return majorVersion > major || (majorVersion == major && minorVersion >= minor);
    }

    /** There is no reference to take, and a reset would destroy other libraries' memory. */
    Owned open(int ordinal) {
        enter(ordinal).close();
        return new Owned(ordinal, RecordedCalls.NONE);
    }

    /**
     * HIP keeps a thread's last error, and the next library to check for one would take ours as its own. HIP 7 does not
     * keep "not ready", so reading after that would swallow another library's error; HIP 6 forgets it at the next call.
     */
    @Override
    public int tryCall(CFunction function, long... arguments) {
        int code = super.tryCall(function, arguments);
        if (code != 0 && code != Hip.HIP_ERROR_NOT_READY) {
            super.tryCall(Hip.GET_LAST_ERROR);
        }
        return code;
    }

    @Override
    protected long currentContext() {
        return getInt(Hip.GET_DEVICE);
    }

    @Override
    protected void switchTo(long context) {
        call(Hip.SET_DEVICE, context);
    }

    @Override
    protected void switchBack(long previous) {
        call(Hip.SET_DEVICE, previous);
    }

    @Override
    protected RecordedCalls recordedSwitch(long context) {
        return RecordedCalls.NONE
                .then(function(Hip.GET_DEVICE), Argument.out(0))
                .then(function(Hip.SET_DEVICE), context)
                .defer(function(Hip.SET_DEVICE), Argument.saved(0));
    }

    @Override
    protected CFunction synchronize() {
        return Hip.DEVICE_SYNCHRONIZE;
    }

    @Override
    protected String errorName(int code) {
        return NativeMemory.string(function(Hip.GET_ERROR_NAME).call(code));
    }

    @Override
    protected ErrorKind errorKind(int code) {
        return switch (code) {
            case Hip.HIP_ERROR_OUT_OF_MEMORY -> ErrorKind.EXHAUSTED;
            case Hip.HIP_ERROR_DEINITIALIZED,
                    Hip.HIP_ERROR_ECC_NOT_CORRECTABLE,
                    Hip.HIP_ERROR_ILLEGAL_ADDRESS,
                    Hip.HIP_ERROR_LAUNCH_TIME_OUT,
                    Hip.HIP_ERROR_ASSERT,
                    Hip.HIP_ERROR_LAUNCH_FAILURE -> ErrorKind.LOST;
            case Hip.HIP_ERROR_INSUFFICIENT_DRIVER,
                    Hip.HIP_ERROR_NO_DEVICE,
                    Hip.HIP_ERROR_INVALID_DEVICE,
                    Hip.HIP_ERROR_NOT_SUPPORTED -> ErrorKind.UNAVAILABLE;
            default ->
                code >= Hip.HIP_ERROR_STREAM_CAPTURE_UNSUPPORTED && code <= Hip.HIP_ERROR_STREAM_CAPTURE_WRONG_THREAD
                        ? ErrorKind.CAPTURE
                        : ErrorKind.OTHER;
        };
    }

    @Override
    protected String remedy(int code) {
        return switch (code) {
            case Hip.HIP_ERROR_NO_DEVICE, Hip.HIP_ERROR_INVALID_DEVICE ->
                "No such AMD GPU is visible. Check amd-smi, HIP_VISIBLE_DEVICES and this user's access to /dev/kfd.";
            // Unlike CUDA's code of that name, this is what HIP says of any stream or event that it does not know.
            case Hip.HIP_ERROR_CONTEXT_IS_DESTROYED ->
                "This HIP does not know the stream or event. Check that it is still open, and that it came from "
                        + library() + ".";
            case Hip.HIP_ERROR_HOST_MEMORY_ALREADY_REGISTERED ->
                "Part of the range is pinned already: use it as it is.";
            case HipModule.HIP_ERROR_INVALID_IMAGE,
                    HipModule.HIP_ERROR_INVALID_KERNEL_FILE,
                    HipModule.HIP_ERROR_NO_BINARY_FOR_GPU ->
                "Build the module with hipcc --genco, for the architecture that rocminfo gives for this GPU.";
            default -> super.remedy(code);
        };
    }

    /** HIP calls a pointer that it does not know either unregistered or, as it does null, an invalid value. */
    OptionalInt deviceOf(long address) {
        try (Scratch found = Scratch.take(Hip.POINTER_ATTRIBUTE.byteSize())) {
            int code = tryCall(Hip.POINTER_GET_ATTRIBUTES, found.address(), address);
            boolean onDevice = checkOr(Hip.POINTER_GET_ATTRIBUTES, code, Hip.HIP_ERROR_INVALID_VALUE)
                    && (member(found, "type") == Hip.HIP_MEMORY_TYPE_DEVICE || member(found, "isManaged") != 0);
            return onDevice ? OptionalInt.of(member(found, "device")) : OptionalInt.empty();
        }
    }

    private static int member(Scratch attributes, String name) {
        return attributes.getInt(Hip.POINTER_ATTRIBUTE.byteOffset(MemoryLayout.PathElement.groupElement(name)));
    }

    private DeviceInfo describe(int ordinal, String version) {
        int major = getInt(Hip.DEVICE_GET_ATTRIBUTE, Hip.HIP_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, ordinal);
        int minor = getInt(Hip.DEVICE_GET_ATTRIBUTE, Hip.HIP_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, ordinal);
        int processors = getInt(Hip.DEVICE_GET_ATTRIBUTE, Hip.HIP_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, ordinal);
        // Many AMD GPUs have no UUID, and all of those report the same one; the bus address tells them apart.
        String identity = getUuid(Hip.DEVICE_GET_UUID, ordinal) + "@" + getText(Hip.DEVICE_GET_PCI_BUS_ID, ordinal);
        return new DeviceInfo(
                getText(Hip.DEVICE_GET_NAME, ordinal),
                getLong(Hip.DEVICE_TOTAL_MEM, ordinal),
                new DlDevice(DlDevice.ROCM, ordinal),
                new DlDevice(DlDevice.ROCM_HOST, 0),
                Map.of(
                        "uuid",
                        identity,
                        "architecture",
                        major + "." + minor,
                        "processors",
                        Integer.toString(processors),
                        "version",
                        version));
    }
}
