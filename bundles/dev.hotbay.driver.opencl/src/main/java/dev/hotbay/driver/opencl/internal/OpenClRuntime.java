package dev.hotbay.driver.opencl.internal;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.driver.ErrorKind;
import dev.hotbay.shared.driver.VendorRuntime;
import dev.hotbay.shared.library.CodeNames;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** OpenCL's devices, errors and shapes of call. Every call names its context, so a thread has none to enter. */
final class OpenClRuntime extends VendorRuntime {
    private static final String POCL = "Portable Computing Language";

    OpenClRuntime(NativeLibrary library) {
        super(library, "clinfo");
    }

    @Override
    protected List<DeviceInfo> discover() {
        long[] devices = usableDevices();
        return IntStream.range(0, devices.length)
                .mapToObj(ordinal -> describe(ordinal, devices[ordinal]))
                .toList();
    }

    Owned open(int ordinal) {
        return ContextState.open(this, usableDevices()[ordinal]);
    }

    /** Whether {@code clWaitForEvents} is known to sleep, as PoCL's does. A GPU's runtime may spin instead. */
    boolean waitsWithoutSpinning() {
        return Arrays.stream(usableDevices()).mapToObj(this::platformName).allMatch(POCL::equals);
    }

    /** Queues a command, which a runtime may hold back until its queue is flushed. */
    void enqueue(CFunction function, long... queueAndRest) {
        call(function, queueAndRest);
        // The command is queued whatever this says, and the caller must not take it that it is not.
        tryCall(Cl.FLUSH, queueAndRest[0]);
    }

    /** Makes an object with a function that returns it, and whose last parameter receives the code. */
    long create(CFunction function, long... first) {
        try (Scratch code = Scratch.take(Integer.BYTES)) {
            long object = function(function).call(append(first, code.address()));
            check(function, code.getInt(0));
            return object;
        }
    }

    /** Asks a {@code clGet...Info} function for an integer or a handle. */
    long number(CFunction query, long... first) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            call(query, append(first, Long.BYTES, out.address(), 0));
            return out.getLong(0);
        }
    }

    /** Asks a {@code clGet...Info} function for an array of sizes. */
    long[] numbers(CFunction query, long... first) {
        long bytes = sizeOfAnswer(query, first);
        try (Scratch out = Scratch.take(bytes)) {
            call(query, append(first, bytes, out.address(), 0));
            return out.segment().asSlice(0, bytes).toArray(JAVA_LONG);
        }
    }

    /** Asks a {@code clGet...Info} function for a string. */
    String text(CFunction query, long... first) {
        long bytes = sizeOfAnswer(query, first);
        try (Scratch out = Scratch.take(bytes + 1)) {
            call(query, append(first, bytes, out.address(), 0));
            return out.segment().getString(0);
        }
    }

    @Override
    protected long currentContext() {
        return 0;
    }

    @Override
    protected void switchTo(long context) {}

    @Override
    protected void switchBack(long previous) {}

    @Override
    protected RecordedCalls recordedSwitch(long context) {
        return RecordedCalls.NONE;
    }

    @Override
    protected CFunction synchronize() {
        return Cl.FINISH;
    }

    @Override
    protected String errorName(int code) {
        return CodeNames.of(ClError.class, code);
    }

    @Override
    protected ErrorKind errorKind(int code) {
        return switch (code) {
            case ClError.CL_MEM_OBJECT_ALLOCATION_FAILURE, ClError.CL_OUT_OF_HOST_MEMORY -> ErrorKind.EXHAUSTED;
            case ClError.CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST -> ErrorKind.LOST;
            case ClError.CL_PLATFORM_NOT_FOUND_KHR,
                    ClError.CL_DEVICE_NOT_FOUND,
                    ClError.CL_DEVICE_NOT_AVAILABLE,
                    ClError.CL_COMPILER_NOT_AVAILABLE -> ErrorKind.UNAVAILABLE;
            default -> ErrorKind.OTHER;
        };
    }

    @Override
    protected String remedy(int code) {
        return switch (code) {
            case ClError.CL_PLATFORM_NOT_FOUND_KHR ->
                library() + " finds no runtime. Install one, such as PoCL, or name its folder in OCL_ICD_VENDORS.";
            case ClError.CL_INVALID_ARG_SIZE -> "Give each argument the size of its parameter's type.";
            case ClError.CL_INVALID_WORK_GROUP_SIZE -> "Give the block that the kernel's attributes require.";
            default -> super.remedy(code);
        };
    }

    /** The devices of every platform that have shared virtual memory, in the loader's order. */
    private long[] usableDevices() {
        long[] all = SignalHandlers.keptAcross(() -> list(Cl.GET_PLATFORM_IDS)
                .flatMap(platform -> list(Cl.GET_DEVICE_IDS, platform, Cl.CL_DEVICE_TYPE_ALL))
                .toArray());
        long[] usable = Arrays.stream(all).filter(this::hasSharedVirtualMemory).toArray();
        if (usable.length == 0 && all.length > 0) {
            throw new UnavailableException(text(Cl.GET_DEVICE_INFO, all[0], Cl.CL_DEVICE_NAME)
                    + " has no shared virtual memory, and nor has any other OpenCL device."
                    + " Install a runtime of OpenCL 2.0 or later that has, such as PoCL.");
        }
        return usable;
    }

    /** A device of OpenCL 1.2 refuses the question. */
    private boolean hasSharedVirtualMemory(long device) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            return tryCall(Cl.GET_DEVICE_INFO, device, Cl.CL_DEVICE_SVM_CAPABILITIES, Long.BYTES, out.address(), 0) == 0
                    && (out.getLong(0) & Cl.CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0;
        }
    }

    private LongStream list(CFunction function, long... first) {
        try (Scratch count = Scratch.take(Integer.BYTES)) {
            int code = tryCall(function, append(first, 0, 0, count.address()));
            if (code == ClError.CL_DEVICE_NOT_FOUND || (code == 0 && count.getInt(0) == 0)) {
                return LongStream.empty();
            }
            check(function, code);
            long bytes = (long) count.getInt(0) * Long.BYTES;
            try (Scratch out = Scratch.take(bytes)) {
                call(function, append(first, count.getInt(0), out.address(), 0));
                return Arrays.stream(out.segment().asSlice(0, bytes).toArray(JAVA_LONG));
            }
        }
    }

    private DeviceInfo describe(int ordinal, long device) {
        Map<String, String> properties = new HashMap<>();
        properties.put("platform", platformName(device));
        properties.put("processors", Long.toString(number(Cl.GET_DEVICE_INFO, device, Cl.CL_DEVICE_MAX_COMPUTE_UNITS)));
        properties.put("version", text(Cl.GET_DEVICE_INFO, device, Cl.CL_DRIVER_VERSION));
        try (Scratch out = Scratch.take(Cl.CL_UUID_SIZE_KHR)) {
            if (tryCall(Cl.GET_DEVICE_INFO, device, Cl.CL_DEVICE_UUID_KHR, Cl.CL_UUID_SIZE_KHR, out.address(), 0)
                    == 0) {
                // Two of PoCL's devices on one processor have the same.
                properties.put("uuid", uuid(out) + "@" + ordinal);
            }
        }
        return new DeviceInfo(
                text(Cl.GET_DEVICE_INFO, device, Cl.CL_DEVICE_NAME),
                number(Cl.GET_DEVICE_INFO, device, Cl.CL_DEVICE_GLOBAL_MEM_SIZE),
                new DlDevice(DlDevice.OPENCL, ordinal),
                new DlDevice(DlDevice.CPU, 0),
                properties);
    }

    private String platformName(long device) {
        return text(
                Cl.GET_PLATFORM_INFO, number(Cl.GET_DEVICE_INFO, device, Cl.CL_DEVICE_PLATFORM), Cl.CL_PLATFORM_NAME);
    }

    private long sizeOfAnswer(CFunction query, long[] first) {
        try (Scratch size = Scratch.take(Long.BYTES)) {
            call(query, append(first, 0, 0, size.address()));
            return size.getLong(0);
        }
    }

    private static long[] append(long[] first, long... rest) {
        long[] all = Arrays.copyOf(first, first.length + rest.length);
        System.arraycopy(rest, 0, all, first.length, rest.length);
        return all;
    }
}
