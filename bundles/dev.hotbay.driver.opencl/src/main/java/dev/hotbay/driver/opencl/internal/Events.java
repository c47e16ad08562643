package dev.hotbay.driver.opencl.internal;

import static dev.hotbay.ffm.NativeMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.core.DeviceLostException;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.library.CHeap;
import java.util.concurrent.locks.LockSupport;

/**
 * Events that can be recorded again and again, made of OpenCL's, which belong to one command. A handle points to a list
 * of at most one {@code cl_event}, the marker or launch that was recorded last, and a null pointer.
 */
record Events(OpenClRuntime cl, ContextState state) {
    /** How long a marker on an idle queue is given to pass. */
    private static final long IDLE_PROBE_NANOS = 1_000_000;

    Owned create() {
        long event = CHeap.allocate(2L * Long.BYTES);
        return new Owned(
                event,
                RecordedCalls.NONE
                        .attemptForEach(cl.function(Cl.RELEASE_EVENT), event)
                        .then(CHeap.free(), event));
    }

    void record(long event, long queue) {
        set(event, enqueueMarker(queue));
    }

    /** Takes over a command's {@code cl_event}. */
    void set(long event, long marker) {
        long previous;
        try (HeldMutex _ = state.lockEvents()) {
            previous = ALL.get(JAVA_LONG, event);
            ALL.set(JAVA_LONG, event, marker);
        }
        release(previous);
    }

    boolean isDone(long event) {
        long marker = retain(event);
        try {
            return marker == 0 || hasPassed(marker);
        } finally {
            release(marker);
        }
    }

    void makeWait(long queue, long event) {
        long marker = retain(event);
        if (marker != 0) {
            try (Scratch list = Scratch.take(Long.BYTES)) {
                list.setLong(0, marker);
                cl.enqueue(Cl.ENQUEUE_BARRIER_WITH_WAIT_LIST, queue, 1, list.address(), 0);
            } finally {
                release(marker);
            }
        }
    }

    /** The event is not recorded meanwhile, so its own list serves. */
    void await(long event) {
        cl.call(Cl.WAIT_FOR_EVENTS, 1, event);
    }

    long elapsedNanos(long start, long end) {
        return timeOf(end) - timeOf(start);
    }

    /**
     * OpenCL cannot be asked, so a queue counts as idle if a new marker passes within a moment. On a busy machine the
     * answer can be a wrong no, which a later poll corrects, but never a wrong yes.
     */
    boolean isIdle(long queue) {
        long marker = enqueueMarker(queue);
        try {
            long start = System.nanoTime();
            while (!hasPassed(marker)) {
                if (System.nanoTime() - start > IDLE_PROBE_NANOS) {
                    return false;
                }
                LockSupport.parkNanos(IDLE_PROBE_NANOS / 20);
            }
            return true;
        } finally {
            release(marker);
        }
    }

    private long enqueueMarker(long queue) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            cl.enqueue(Cl.ENQUEUE_MARKER_WITH_WAIT_LIST, queue, 0, 0, out.address());
            return out.getLong(0);
        }
    }

    private boolean hasPassed(long marker) {
        int status = (int) cl.number(Cl.GET_EVENT_INFO, marker, Cl.CL_EVENT_COMMAND_EXECUTION_STATUS);
        if (status < 0) {
            // The specification leaves it open whether the context can still be used.
            throw new DeviceLostException(
                    "An OpenCL command ended with code " + status + " (" + cl.errorName(status)
                            + "). Check the kernels that ran before it, then restart the process.",
                    status);
        }
        return status == Cl.CL_COMPLETE;
    }

    private long timeOf(long event) {
        long marker = retain(event);
        try {
            return cl.number(Cl.GET_EVENT_PROFILING_INFO, marker, Cl.CL_PROFILING_COMMAND_END);
        } finally {
            release(marker);
        }
    }

    /** Gives the event's marker, safe from a thread that records the event again; 0 if it has never been recorded. */
    private long retain(long event) {
        try (HeldMutex _ = state.lockEvents()) {
            long marker = ALL.get(JAVA_LONG, event);
            if (marker != 0) {
                cl.call(Cl.RETAIN_EVENT, marker);
            }
            return marker;
        }
    }

    private void release(long marker) {
        if (marker != 0) {
            cl.tryCall(Cl.RELEASE_EVENT, marker);
        }
    }
}
