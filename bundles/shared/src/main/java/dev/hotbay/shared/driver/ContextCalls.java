package dev.hotbay.shared.driver;

import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.StreamQueries.CaptureStatus;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;
import java.util.Arrays;

/** The shapes of call that every vendor has. Each enters the context at most once. Thread-safe. */
public final class ContextCalls {
    private static final long ALIGNMENT = 256;
    private static final double NANOS_PER_MILLI = 1e6;
    /** Handles up to this one name default streams, which are those of whichever context is current. */
    private static final long LAST_DEFAULT_STREAM = 2;

    private final VendorRuntime runtime;
    private final boolean hasStreams;

    ContextCalls(VendorRuntime runtime, boolean hasStreams) {
        this.runtime = runtime;
        this.hasStreams = hasStreams;
    }

    /** Makes a call that only queues work. */
    public void queue(long context, CFunction function, long... arguments) {
        try (ContextGuard _ = runtime.enter(context)) {
            runtime.call(function, arguments);
        }
    }

    /** Makes a call that only queues work on a stream. Inside {@code withContext} it is the only call. */
    public void queue(long context, long stream, CFunction function, long... arguments) {
        runtime.check(function, tryQueue(context, stream, function, arguments));
    }

    /** Makes a call that only queues work on a stream, and returns its code. */
    public int tryQueue(long context, long stream, CFunction function, long... arguments) {
        if (Long.compareUnsigned(stream, LAST_DEFAULT_STREAM) > 0 && runtime.isInside(context)) {
            int code = runtime.tryCall(function, arguments);
            // Foreign code may have switched contexts since. A stream knows its own, so that is refused or harmless.
            if (code == 0 || runtime.currentContext() == context) {
                return code;
            }
        }
        try (ContextGuard _ = runtime.enter(context)) {
            return runtime.tryCall(function, arguments);
        }
    }

    /** Queues a copy or a fill. */
    public void transfer(long context, long stream, CFunction function, long... arguments) {
        queue(context, stream, function, arguments);
        finishWithoutStreams(context);
    }

    /** A library without streams has the default one, and a copy or a fill must end before it returns. */
    public void finishWithoutStreams(long context) {
        if (!hasStreams) {
            queue(context, runtime.synchronize());
        }
    }

    /** Makes a call that another library's capture would forbid, and returns its code. */
    public int tryRelaxed(long context, CFunction function, long... arguments) {
        try (ContextGuard guard = runtime.enter(context)) {
            guard.relax();
            return runtime.tryCall(function, arguments);
        }
    }

    /** Makes a call that another library's capture would forbid. */
    public void relaxed(long context, CFunction function, long... arguments) {
        runtime.check(function, tryRelaxed(context, function, arguments));
    }

    /** Asks whether a stream or an event is done, of a function that says no with a code. */
    public boolean isDone(long context, CFunction query, long handle, int notReady) {
        return runtime.checkOr(query, tryRelaxed(context, query, handle), notReady);
    }

    /** The same, of a function that works whichever context is current. */
    public boolean isDoneInAnyContext(CFunction query, long handle, int notReady) {
        try (ContextGuard guard = runtime.stay()) {
            guard.relax();
            return runtime.checkOr(query, runtime.tryCall(query, handle), notReady);
        }
    }

    /**
     * Reads a capture's status, without disturbing it.
     *
     * @param query takes the stream, and receives the status
     * @param implicit the code for the legacy stream while a blocking stream captures: work on it would break that
     */
    public CaptureStatus captureStatus(long context, long stream, CFunction query, int implicit) {
        try (Scratch out = Scratch.take(Integer.BYTES)) {
            return runtime.checkOr(query, tryQueue(context, stream, query, stream, out.address()), implicit)
                    ? captureStatus(out.getInt(0))
                    : CaptureStatus.ACTIVE;
        }
    }

    /** The status that a number stands for, which is the same for all three vendors. */
    public static CaptureStatus captureStatus(int number) {
        return switch (number) {
            case 0 -> CaptureStatus.NONE;
            case 1 -> CaptureStatus.ACTIVE;
            default -> CaptureStatus.INVALIDATED;
        };
    }

    /** Makes an object with a function whose first parameter receives it. */
    public Owned create(long context, CFunction destroy, CFunction create, long... rest) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            relaxed(context, create, VendorRuntime.prepend(out.address(), rest));
            return owned(context, destroy, out.getLong(0));
        }
    }

    /** Allocates with a function that takes the out-parameter, the size and then any flags. */
    public Owned allocate(long context, CFunction free, CFunction allocate, long bytes, long... flags) {
        Owned block = allocateUnaligned(context, free, allocate, bytes, flags);
        if (block.handle() % ALIGNMENT == 0) {
            return block;
        }
        // AscendCL promises only 64 bytes.
        runtime.undo(block.release());
        Owned padded = allocateUnaligned(context, free, allocate, Math.addExact(bytes, ALIGNMENT), flags);
        return new Owned((padded.handle() + ALIGNMENT - 1) & -ALIGNMENT, padded.release());
    }

    /** Page-locks a range of host memory. */
    public Owned register(long context, CFunction unregister, CFunction register, long address, long bytes, int flags) {
        checkSized(register, bytes, tryRelaxed(context, register, address, bytes, flags));
        return owned(context, unregister, address);
    }

    /** Reads the time between two events, of a function that gives it in milliseconds as a {@code float}. */
    public long elapsedNanos(long context, CFunction elapsed, long start, long end) {
        try (Scratch out = Scratch.take(Float.BYTES)) {
            relaxed(context, elapsed, out.address(), start, end);
            return Math.round(Float.intBitsToFloat(out.getInt(0)) * NANOS_PER_MILLI);
        }
    }

    /** Reads the free bytes, of a function whose last two parameters receive the free and the total bytes. */
    public long freeMemory(long context, CFunction info, long... first) {
        try (Scratch out = Scratch.take(2L * Long.BYTES)) {
            long[] arguments = Arrays.copyOf(first, first.length + 2);
            arguments[first.length] = out.address();
            arguments[first.length + 1] = out.address() + Long.BYTES;
            relaxed(context, info, arguments);
            return out.getLong(0);
        }
    }

    /**
     * Ends a capture. A failure is never tried again: HIP unlists the stream before it looks at the capture, and a second
     * {@code hipStreamEndCapture} erases past the end of that list, which kills the process.
     *
     * @param end the function that takes the stream and receives what was captured
     * @param destroy the function that destroys that
     * @return what was captured
     */
    public Owned endCapture(long context, CFunction end, CFunction destroy, long stream) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            queue(context, end, stream, out.address());
            return owned(context, destroy, out.getLong(0));
        }
    }

    /** Records a wait for all work on a context. */
    public RecordedCalls synchronizer(long context) {
        return release(context, runtime.synchronize());
    }

    /** Pairs a handle with the recorded call that destroys it. */
    public Owned owned(long context, CFunction destroy, long handle) {
        return new Owned(handle, release(context, destroy, handle));
    }

    /** Records one call in a context. */
    public RecordedCalls release(long context, CFunction function, long... arguments) {
        return runtime.recordedEntry(context).then(runtime.function(function), arguments);
    }

    /** Throws unless the code of a call that asked for memory is 0. */
    public void checkSized(CFunction function, long bytes, int code) {
        if (code != 0) {
            throw runtime.failure(function.name() + " of " + bytes + " bytes", code);
        }
    }

    private Owned allocateUnaligned(long context, CFunction free, CFunction allocate, long bytes, long... flags) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            long[] arguments = VendorRuntime.prepend(out.address(), VendorRuntime.prepend(bytes, flags));
            checkSized(allocate, bytes, tryRelaxed(context, allocate, arguments));
            return owned(context, free, out.getLong(0));
        }
    }
}
