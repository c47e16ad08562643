package dev.hotbay.driver.ascend.internal;

import dev.hotbay.core.HotbayException;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.RecordedCalls.Argument;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.driver.ContextGuard;
import dev.hotbay.shared.driver.ErrorKind;
import dev.hotbay.shared.driver.VendorRuntime;
import dev.hotbay.shared.library.CodeNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.IntStream;

/**
 * AscendCL's devices, contexts and errors. A context is the device's default one, which every library shares.
 *
 * <p>AscendCL cannot take a thread's context away again, so a thread that had none keeps the last one that it used.
 */
final class AclRuntime extends VendorRuntime {
    /**
     * A release restores the thread's context, which may be another device's, left there by an earlier release. So no
     * context is dropped while one runs.
     */
    private final ReadWriteLock dropping = new ReentrantReadWriteLock();

    /** What the library said of each thread's last failed call, until an exception quotes it. */
    private final ThreadLocal<String> lastMessage = ThreadLocal.withInitial(() -> "");

    AclRuntime(NativeLibrary library) {
        super(library, "npu-smi", Acl.RI_CAPTURE_THREAD_EXCHANGE_MODE, Acl.ACL_MODEL_RI_CAPTURE_MODE_RELAXED);
    }

    @Override
    protected List<DeviceInfo> discover() {
        int code = tryCall(Acl.INIT, 0);
        if (code != AclErrors.ACL_ERROR_REPEAT_INITIALIZE) {
            check(Acl.INIT, code);
        }
        String version = version();
        return IntStream.range(0, getInt(Acl.GET_DEVICE_COUNT))
                .mapToObj(ordinal -> describe(ordinal, version))
                .toList();
    }

    /** Setting a device counts a reference to its default context, and resetting it drops just that one. */
    Owned open(int ordinal) {
        try (ContextGuard _ = restoring(currentContext())) {
            call(Acl.SET_DEVICE, ordinal);
            try {
                long context = getLong(Acl.GET_CURRENT_CONTEXT);
                return new Owned(context, closing(ordinal, context));
            } catch (HotbayException failure) {
                tryCall(Acl.RESET_DEVICE, ordinal);
                throw failure;
            }
        }
    }

    /**
     * Whether the chip has graphs. One without them (the first 910, the 310B, the 310P on CANN 8.5) refuses even to
     * exchange capture modes, and says so before it looks for a context.
     */
    boolean probeGraphs() {
        if (library().find(Acl.RI_CAPTURE_THREAD_EXCHANGE_MODE).isEmpty()) {
            return true;
        }
        try (Scratch mode = Scratch.take(Integer.BYTES)) {
            int code = tryCall(Acl.RI_CAPTURE_THREAD_EXCHANGE_MODE, mode.address());
            if (code == AclErrors.ACL_ERROR_RT_FEATURE_NOT_SUPPORT) {
                disableCaptureModes();
                return false;
            }
            if (checkOr(Acl.RI_CAPTURE_THREAD_EXCHANGE_MODE, code, AclErrors.ACL_ERROR_RT_CONTEXT_NULL)) {
                call(Acl.RI_CAPTURE_THREAD_EXCHANGE_MODE, mode.address());
            }
            return true;
        }
    }

    /** A failure's code and message stay with the thread until they are read, and torch_npu would take them as its own. */
    @Override
    public int tryCall(CFunction function, long... arguments) {
        int code = super.tryCall(function, arguments);
        // These two leave nothing behind, so what is there belongs to another library.
        boolean silent = code == AclErrors.ACL_ERROR_REPEAT_INITIALIZE
                || (code == AclErrors.ACL_ERROR_RT_CONTEXT_NULL && function.equals(Acl.GET_CURRENT_CONTEXT));
        if (code != 0 && !silent) {
            // The message first, as fetching it can set the code again.
            lastMessage.set(library()
                    .find(Acl.GET_RECENT_ERR_MSG)
                    .map(read -> NativeMemory.string(read.call()))
                    .orElse(""));
            library().find(Acl.GET_LAST_ERROR).ifPresent(clear -> clear.call(Acl.ACL_RT_THREAD_LEVEL));
        }
        return code;
    }

    @Override
    protected String errorDetail() {
        String message = lastMessage.get().strip().replaceAll("\\s+", " ");
        lastMessage.remove();
        return message.isEmpty() ? "" : " AscendCL says: " + message;
    }

    @Override
    protected String remedy(int code) {
        return code == AclErrors.ACL_ERROR_RT_NO_EVENT_RESOURCE
                ? "Too many events are pending on the chip: a 310P has 1,023. Wait for queued work before recording more."
                : super.remedy(code);
    }

    @Override
    protected void switchTo(long context) {
        call(Acl.SET_CURRENT_CONTEXT, context);
    }

    @Override
    protected void switchBack(long previous) {
        if (previous != 0) {
            call(Acl.SET_CURRENT_CONTEXT, previous);
        }
    }

    @Override
    protected RecordedCalls recordedSwitch(long context) {
        return saving(dropping.readLock())
                .then(function(Acl.SET_CURRENT_CONTEXT), context)
                .defer(function(Acl.SET_CURRENT_CONTEXT), Argument.savedOrSkip(0, context));
    }

    @Override
    protected CFunction synchronize() {
        return Acl.SYNCHRONIZE_DEVICE;
    }

    @Override
    protected String errorName(int code) {
        return CodeNames.of(AclErrors.class, code);
    }

    @Override
    protected ErrorKind errorKind(int code) {
        return AclErrors.errorKind(code);
    }

    @Override
    protected long currentContext() {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            int code = tryCall(Acl.GET_CURRENT_CONTEXT, out.address());
            if (code != AclErrors.ACL_ERROR_RT_CONTEXT_NULL) {
                check(Acl.GET_CURRENT_CONTEXT, code);
            }
            return out.getLong(0);
        }
    }

    private RecordedCalls saving(Lock lock) {
        return RecordedCalls.holding(lock)
                .then(function(Acl.GET_CURRENT_CONTEXT), Argument.out(0))
                .tolerating(AclErrors.ACL_ERROR_RT_CONTEXT_NULL);
    }

    /** The thread's context may be the very one that the reset destroys, and then there is nothing to restore. */
    private RecordedCalls closing(int ordinal, long context) {
        return saving(dropping.writeLock())
                .defer(function(Acl.SET_CURRENT_CONTEXT), Argument.savedOrSkip(0, context))
                .then(function(Acl.RESET_DEVICE), ordinal);
    }

    private String version() {
        try (Scratch out = Scratch.take(3L * Integer.BYTES)) {
            call(Acl.GET_VERSION, out.address(), out.address() + Integer.BYTES, out.address() + 2L * Integer.BYTES);
            return out.getInt(0) + "." + out.getInt(Integer.BYTES);
        }
    }

    private DeviceInfo describe(int ordinal, String version) {
        String chip = NativeMemory.string(function(Acl.GET_SOC_NAME).call());
        Map<String, String> properties =
                new HashMap<>(Map.of("uuid", identity(ordinal), "architecture", chip, "version", version));
        attribute(ordinal, Acl.ACL_DEV_ATTR_AICORE_CORE_NUM)
                .ifPresent(cores -> properties.put("processors", Long.toString(cores)));
        return new DeviceInfo(
                chip.isEmpty() ? "Ascend" : chip,
                attribute(ordinal, Acl.ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE).orElseGet(() -> totalInContext(ordinal)),
                new DlDevice(DlDevice.EXT_DEV, ordinal),
                new DlDevice(DlDevice.CPU, 0),
                properties);
    }

    /** Old releases and some chips have no UUID. The ordinal then serves, with the list that gives it its meaning. */
    private String identity(int ordinal) {
        try (Scratch out = Scratch.take(2L * Long.BYTES)) {
            return library().find(Acl.DEVICE_GET_UUID).isPresent()
                            && tryCall(Acl.DEVICE_GET_UUID, ordinal, out.address()) == 0
                    ? uuid(out)
                    : ordinal + "@" + System.getenv().getOrDefault("ASCEND_RT_VISIBLE_DEVICES", "all");
        }
    }

    private OptionalLong attribute(int ordinal, int attribute) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            return library().find(Acl.GET_DEVICE_INFO).isPresent()
                            && tryCall(Acl.GET_DEVICE_INFO, ordinal, attribute, out.address()) == 0
                    ? OptionalLong.of(out.getLong(0))
                    : OptionalLong.empty();
        }
    }

    /** Old releases tell the size of memory only to a context, so one is opened for a moment. */
    private long totalInContext(int ordinal) {
        Owned context = open(ordinal);
        try (Scratch out = Scratch.take(2L * Long.BYTES);
                ContextGuard _ = enter(context.handle())) {
            call(Acl.GET_MEM_INFO, Acl.ACL_HBM_MEM, out.address(), out.address() + Long.BYTES);
            return out.getLong(Long.BYTES);
        } finally {
            undo(context.release());
        }
    }
}
