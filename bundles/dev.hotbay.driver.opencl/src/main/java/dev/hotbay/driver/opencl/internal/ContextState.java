package dev.hotbay.driver.opencl.internal;

import static dev.hotbay.ffm.NativeMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.library.CHeap;

/**
 * What a context's handle points to: a {@code cl_context} of one device, three mutexes, and every queue made on it.
 *
 * <p>OpenCL cannot wait for a whole context, so the synchroniser finishes each queue in the table. To let it do so
 * without a lock, the table only grows: a released stream's queue is marked as spare, and serves the next stream.
 */
record ContextState(OpenClRuntime cl, long address) {
    private static final int MAX_QUEUES = 16_384;

    private static final long CONTEXT = 0;
    private static final long DEVICE = CONTEXT + Long.BYTES;
    /** For pinned memory's maps, which must not wait behind any stream's work. */
    private static final long MAPPING_QUEUE = DEVICE + Long.BYTES;

    private static final long QUEUE_MUTEX = MAPPING_QUEUE + Long.BYTES;
    private static final long EVENT_MUTEX = QUEUE_MUTEX + HeldMutex.BYTES;
    private static final long KERNEL_MUTEX = EVENT_MUTEX + HeldMutex.BYTES;
    /** Ends with a null pointer. */
    private static final long QUEUES = KERNEL_MUTEX + HeldMutex.BYTES;
    /** A byte for each queue. */
    private static final long IN_USE = QUEUES + (MAX_QUEUES + 1L) * Long.BYTES;

    private static final long BYTES = IN_USE + MAX_QUEUES;

    /**
     * Gives the device's one context. OpenCL has no primary context, and memory is valid only in its own, so the first
     * one is published as a system property, where every revision finds it. Like the library, it lasts as long as the
     * process: a recorded release cannot tell whether it is the last.
     */
    static Owned open(OpenClRuntime cl, long device) {
        // With the process id, a copy of the properties means nothing in a child.
        long process = ProcessHandle.current().pid();
        String key = "dev.hotbay.driver.opencl.context/1." + process + "." + device;
        Object published = System.getProperty(key);
        if (published == null) {
            Owned made = create(cl, device);
            published = System.getProperties().putIfAbsent(key, Long.toString(made.handle()));
            if (published == null) {
                return new Owned(made.handle(), RecordedCalls.NONE);
            }
            cl.undo(made.release());
        }
        return new Owned(Long.parseLong(published.toString()), RecordedCalls.NONE);
    }

    private static Owned create(OpenClRuntime cl, long device) {
        long address = CHeap.allocate(BYTES);
        RecordedCalls release = RecordedCalls.NONE.defer(CHeap.free(), address);
        try (Scratch arguments = Scratch.take(4L * Long.BYTES)) {
            arguments.setLong(0, device);
            arguments.setLong(Long.BYTES, Cl.CL_CONTEXT_PLATFORM);
            arguments.setLong(2L * Long.BYTES, cl.number(Cl.GET_DEVICE_INFO, device, Cl.CL_DEVICE_PLATFORM));
            long context = SignalHandlers.keptAcross(
                    () -> cl.create(Cl.CREATE_CONTEXT, arguments.address() + Long.BYTES, 1, arguments.address(), 0, 0));
            release = release.defer(cl.function(Cl.RELEASE_CONTEXT), context);
            long queue = cl.create(Cl.CREATE_COMMAND_QUEUE_WITH_PROPERTIES, context, device, 0);
            ALL.set(JAVA_LONG, address + CONTEXT, context);
            ALL.set(JAVA_LONG, address + DEVICE, device);
            ALL.set(JAVA_LONG, address + MAPPING_QUEUE, queue);
            return new Owned(address, release.attempt(cl.function(Cl.RELEASE_COMMAND_QUEUE), queue));
        } catch (RuntimeException failure) {
            cl.undo(release);
            throw failure;
        }
    }

    long context() {
        return ALL.get(JAVA_LONG, address + CONTEXT);
    }

    long device() {
        return ALL.get(JAVA_LONG, address + DEVICE);
    }

    long mappingQueue() {
        return ALL.get(JAVA_LONG, address + MAPPING_QUEUE);
    }

    /** Guards which {@code cl_event} each of the SPI's events holds. */
    HeldMutex lockEvents() {
        return HeldMutex.lock(address + EVENT_MUTEX);
    }

    /** Guards the arguments that are set on a {@code cl_kernel}, until it has been queued. */
    HeldMutex lockKernels() {
        return HeldMutex.lock(address + KERNEL_MUTEX);
    }

    RecordedCalls synchronizer() {
        return RecordedCalls.NONE.attemptForEach(cl.function(Cl.FINISH), address + QUEUES);
    }

    Owned takeQueue() {
        long mutex = address + QUEUE_MUTEX;
        try (HeldMutex _ = HeldMutex.lock(mutex)) {
            for (int index = 0; index < MAX_QUEUES; index++) {
                long inUse = address + IN_USE + index;
                if (ALL.get(JAVA_BYTE, inUse) == 0) {
                    long queue = queueAt(address + QUEUES + (long) index * Long.BYTES);
                    ALL.set(JAVA_BYTE, inUse, (byte) 1);
                    return new Owned(
                            queue,
                            RecordedCalls.NONE
                                    .then(Libc.function(Libc.MUTEX_LOCK), mutex)
                                    .defer(Libc.function(Libc.MUTEX_UNLOCK), mutex)
                                    .then(Libc.function(Libc.BZERO), inUse, 1));
                }
            }
        }
        throw new MemoryExhaustedException(
                "A new stream would pass the " + MAX_QUEUES + " that an OpenCL device can have. Close some.");
    }

    private long queueAt(long slot) {
        if (ALL.get(JAVA_LONG, slot) == 0) {
            try (Scratch properties = Scratch.take(3L * Long.BYTES)) {
                // Any event may be a timed one, and only its queue can ask for the time.
                properties.setLong(0, Cl.CL_QUEUE_PROPERTIES);
                properties.setLong(Long.BYTES, Cl.CL_QUEUE_PROFILING_ENABLE);
                long queue =
                        cl.create(Cl.CREATE_COMMAND_QUEUE_WITH_PROPERTIES, context(), device(), properties.address());
                JAVA_LONG.varHandle().setRelease(ALL, slot, queue);
            }
        }
        return ALL.get(JAVA_LONG, slot);
    }
}
