package dev.hotbay.shared.driver;

import dev.hotbay.core.HotbayException;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;
import java.util.Arrays;

/** The shapes of call that every vendor has. Each makes the context current for its own length. */
public final class Calls {
    private static final long ALIGNMENT = 256;
    private static final double NANOS_PER_MILLI = 1e6;

    private final VendorRuntime runtime;
    private final boolean hasStreams;

    Calls(VendorRuntime runtime, boolean hasStreams) {
        this.runtime = runtime;
        this.hasStreams = hasStreams;
    }

    /** Makes a call that only queues work. */
    public void queue(long context, CFunction function, long... arguments) {
        try (Visit _ = runtime.visit(context)) {
            runtime.call(function, arguments);
        }
    }

    /** Queues a copy or a fill. A library without streams has the default one, and the work must end here. */
    public void transfer(long context, CFunction function, long... arguments) {
        try (Visit _ = runtime.visit(context)) {
            runtime.call(function, arguments);
            if (!hasStreams) {
                runtime.call(runtime.synchronize());
            }
        }
    }

    /** Makes a call that another library's capture would forbid, and returns its code. */
    public int tryRelaxed(long context, CFunction function, long... arguments) {
        try (Visit visit = runtime.visit(context)) {
            visit.relax();
            return runtime.tryCall(function, arguments);
        }
    }

    /** Makes a call that another library's capture would forbid. */
    public void relaxed(long context, CFunction function, long... arguments) {
        runtime.check(function, tryRelaxed(context, function, arguments));
    }

    /** Asks whether a stream or an event is done, of a function that says no with a code. */
    public boolean isDone(long context, CFunction query, long handle, int notReady) {
        int code = tryRelaxed(context, query, handle);
        if (code != notReady) {
            runtime.check(query, code);
        }
        return code == 0;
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
     * Ends a capture, also where it fails.
     *
     * @param end the function that takes the stream and receives what was captured
     * @param destroy the function that destroys that
     * @return what was captured
     */
    public Owned endCapture(long context, CFunction end, CFunction destroy, long stream) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            try {
                queue(context, end, stream, out.address());
                return owned(context, destroy, out.getLong(0));
            } catch (HotbayException failure) {
                // A call that failed before it reached the capture has left that open.
                try (Visit _ = runtime.visit(context)) {
                    if (out.getLong(0) == 0) {
                        runtime.tryCall(end, stream, out.address());
                    }
                    if (out.getLong(0) != 0) {
                        runtime.tryCall(destroy, out.getLong(0));
                    }
                } catch (HotbayException again) {
                    failure.addSuppressed(again);
                }
                throw failure;
            }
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
        return runtime.recordedVisit(context).then(runtime.function(function), arguments);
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
