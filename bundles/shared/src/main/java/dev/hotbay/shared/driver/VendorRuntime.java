package dev.hotbay.shared.driver;

import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeCallException;
import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeLinkException;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.RecordedCalls.Argument;
import dev.hotbay.ffm.Scratch;
import java.lang.foreign.ValueLayout;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A vendor's loaded library: how its calls fail, and how a thread enters and leaves its contexts. Thread-safe. */
public abstract class VendorRuntime {
    private static final int TEXT_BYTES = 256;
    private static final int UUID_BYTES = 16;
    private static final int MODE_SLOT = 7;
    private static final long NO_CONTEXT = -1;

    private final NativeLibrary library;
    private final String tool;
    private final int relaxedMode;
    /** Null where there is no capture, and so no mode. */
    private volatile @Nullable CFunction exchangeCaptureMode;

    /** The context of each thread's innermost {@link #withContext}. An array, so no thread retains this bundle. */
    private final ThreadLocal<long[]> entered = ThreadLocal.withInitial(() -> new long[] {NO_CONTEXT});

    /**
     * @param tool the vendor's command for looking at a device
     * @param exchangeCaptureMode the function that swaps the calling thread's capture mode
     * @param relaxedMode the mode in which nothing is forbidden
     */
    protected VendorRuntime(NativeLibrary library, String tool, CFunction exchangeCaptureMode, int relaxedMode) {
        this.library = library;
        this.tool = tool;
        this.exchangeCaptureMode = library.find(exchangeCaptureMode).isPresent() ? exchangeCaptureMode : null;
        this.relaxedMode = relaxedMode;
    }

    /** For a vendor without captures. */
    protected VendorRuntime(NativeLibrary library, String tool) {
        this.library = library;
        this.tool = tool;
        this.relaxedMode = 0;
    }

    /** Initialises the library, which may have been done before, and describes its devices. */
    protected abstract List<DeviceInfo> discover();

    /** The calling thread's context, by one cheap call. */
    protected abstract long currentContext();

    /** Makes a context current. */
    protected abstract void switchTo(long context);

    /** Gives the thread back the context that it had before {@link #switchTo}. */
    protected abstract void switchBack(long previous);

    /** Makes a context current for code that may leave another behind, and returns what {@link #switchBack} needs. */
    protected long switchForForeignCode(long context) {
        long previous = currentContext();
        if (previous != context) {
            switchTo(context);
        }
        return previous;
    }

    /** Records {@link #switchTo}, with {@link #switchBack} deferred. */
    protected abstract RecordedCalls recordedSwitch(long context);

    /** The function that waits for all work on the current context. */
    protected abstract CFunction synchronize();

    /** The vendor's name for an error. */
    protected abstract String errorName(int code);

    /** What an error means. */
    protected abstract ErrorKind errorKind(int code);

    /** What the library said about the calling thread's last failed call, in whole sentences; often nothing. */
    protected String errorDetail() {
        return "";
    }

    /** What to try after an error, in whole sentences. */
    protected String remedy(int code) {
        return switch (errorKind(code)) {
            case EXHAUSTED -> "Close unused buffers or ask for fewer bytes.";
            case LOST -> "The device is lost to this process: check it with " + tool + ", then restart the process.";
            case UNAVAILABLE -> "Check the device and the version of its driver with " + tool + ".";
            case CAPTURE -> "End the capture, and capture again with only work that can be captured.";
            case OTHER -> "Check the device with " + tool + ".";
        };
    }

    /** The library itself. */
    public final NativeLibrary library() {
        return library;
    }

    /** A function of the library. One that an old library lacks makes just that operation unavailable. */
    public final NativeFunction function(CFunction declaration) {
        try {
            return library.function(declaration);
        } catch (NativeLinkException missing) {
            throw new UnavailableException(missing.getMessage() + " Install a newer release of it.", missing);
        }
    }

    /** Makes a call, and returns its code. */
    public int tryCall(CFunction function, long... arguments) {
        return (int) function(function).call(arguments);
    }

    /** Makes a call that must succeed. */
    public final void call(CFunction function, long... arguments) {
        check(function, tryCall(function, arguments));
    }

    /** Throws unless a call's code is 0. */
    public final void check(CFunction function, int code) {
        if (code != 0) {
            throw failure(function.name(), code);
        }
    }

    /** Whether a call's code is 0. It throws unless the code is that or the given one, which means "no". */
    public final boolean checkOr(CFunction function, int code, int no) {
        if (code != no) {
            check(function, code);
        }
        return code == 0;
    }

    /** Makes a call whose first parameter receives a handle or a size, and returns that. */
    public final long getLong(CFunction function, long... rest) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            call(function, prepend(out.address(), rest));
            return out.getLong(0);
        }
    }

    /** The same with no other parameter. Entering a context makes such calls, so this one copies no array. */
    public final long getLong(CFunction function) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            call(function, out.address());
            return out.getLong(0);
        }
    }

    /** Makes a call whose first parameter receives an {@code int}, and returns that. */
    public final int getInt(CFunction function, long... rest) {
        return (int) getLong(function, rest);
    }

    /** Makes a call that takes a buffer, its length and a device, and returns the text. */
    public final String getText(CFunction function, long device) {
        try (Scratch out = Scratch.take(TEXT_BYTES)) {
            call(function, out.address(), TEXT_BYTES - 1, device);
            return out.segment().getString(0);
        }
    }

    /** Makes a call that takes 16 bytes to fill and a device, and returns them in hexadecimal. */
    public final String getUuid(CFunction function, long device) {
        try (Scratch out = Scratch.take(UUID_BYTES)) {
            call(function, out.address(), device);
            return uuid(out);
        }
    }

    /** The 16 bytes at the start of some memory, in hexadecimal. */
    protected static String uuid(Scratch bytes) {
        return HexFormat.of().formatHex(bytes.segment().asSlice(0, UUID_BYTES).toArray(ValueLayout.JAVA_BYTE));
    }

    /** The exception for a failed operation. */
    public final HotbayException failure(String operation, int code) {
        String message =
                operation + " failed with code " + code + " (" + errorName(code) + "). " + remedy(code) + errorDetail();
        return switch (errorKind(code)) {
            case EXHAUSTED -> new MemoryExhaustedException(message, code);
            case LOST -> new DeviceLostException(message, code);
            case UNAVAILABLE -> new UnavailableException(message, code);
            case CAPTURE, OTHER -> new HotbayException(message, code);
        };
    }

    /** Makes a context current until the guard is closed. If it is current already, that costs one call. */
    public final ContextGuard enter(long context) {
        long previous = currentContext();
        if (previous == context) {
            return stay();
        }
        switchTo(context);
        return restoring(previous);
    }

    /** A guard that leaves the context alone, for calls that need none. */
    public final ContextGuard stay() {
        return restoring(ContextGuard.UNCHANGED);
    }

    /** A guard that ends with {@link #switchBack}. */
    protected final ContextGuard restoring(long previous) {
        return new ContextGuard(this, previous);
    }

    /** Runs code with a context current, and restores the thread's own whatever that code does. */
    final void withContext(long context, Runnable call) {
        long[] innermost = entered.get();
        long outer = innermost[0];
        try (ContextGuard _ = restoring(switchForForeignCode(context))) {
            innermost[0] = context;
            call.run();
        } finally {
            innermost[0] = outer;
        }
    }

    /** Whether the thread is inside {@link #withContext} for this context. It makes no call. */
    final boolean isInside(long context) {
        return entered.get()[0] == context;
    }

    /** The beginning of a recorded release: what {@link #enter} and {@link ContextGuard#relax} do. */
    public final RecordedCalls recordedEntry(long context) {
        RecordedCalls switched = recordedSwitch(context);
        CFunction exchange = exchangeCaptureMode;
        return exchange == null
                ? switched
                : switched.then(function(exchange), Argument.inOut(MODE_SLOT, relaxedMode))
                        .defer(function(exchange), Argument.out(MODE_SLOT));
    }

    /** Stops relaxing the capture mode, on a device that has the function and refuses it. */
    protected final void disableCaptureModes() {
        exchangeCaptureMode = null;
    }

    /** Releases something that is no longer needed, where a failure to do so must not hide the caller's result. */
    public final void undo(Runnable release) {
        try {
            release.run();
        } catch (NativeCallException refused) {
            LoggerFactory.getLogger(VendorRuntime.class)
                    .warn(
                            "Could not release what a call had made: {}",
                            failure(refused.function(), refused.code()).getMessage());
        }
    }

    final int relaxedMode() {
        return relaxedMode;
    }

    /** Sets the thread's capture mode, and returns the one that it had. A library without capture has no modes. */
    final int exchangeCaptureMode(int mode) {
        CFunction exchange = exchangeCaptureMode;
        if (exchange == null) {
            return mode;
        }
        try (Scratch inOut = Scratch.take(Integer.BYTES)) {
            inOut.setInt(0, mode);
            call(exchange, inOut.address());
            return inOut.getInt(0);
        }
    }

    static long[] prepend(long first, long... rest) {
        long[] all = new long[rest.length + 1];
        all[0] = first;
        System.arraycopy(rest, 0, all, 1, rest.length);
        return all;
    }
}
