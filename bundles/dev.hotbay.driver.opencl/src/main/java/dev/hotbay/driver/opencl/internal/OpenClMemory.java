package dev.hotbay.driver.opencl.internal;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.RecordedCalls;

/** Allocates for one context. OpenCL aligns to at most its widest type, 128 bytes, so each block is padded. */
record OpenClMemory(OpenClRuntime cl, ContextState state) {
    private static final long ALIGNMENT = 256;

    /** Coarse-grained shared virtual memory: it has addresses, as the SPI needs, and the host may not touch it. */
    Owned allocate(long bytes) {
        long context = state.context();
        long address = cl.function(Cl.SVM_ALLOC).call(context, Cl.CL_MEM_READ_WRITE, padded("clSVMAlloc", bytes), 0);
        if (address == 0) {
            throw new MemoryExhaustedException(
                    "clSVMAlloc of " + bytes + " bytes failed. Close unused buffers or ask for fewer bytes.");
        }
        return new Owned(aligned(address), RecordedCalls.NONE.then(cl.function(Cl.SVM_FREE), context, address));
    }

    /** A host buffer that stays mapped, which is how OpenCL's runtimes offer page-locked memory. */
    Owned allocatePinned(long bytes) {
        long size = padded("clCreateBuffer", bytes);
        long queue = state.mappingQueue();
        long buffer =
                cl.create(Cl.CREATE_BUFFER, state.context(), Cl.CL_MEM_READ_WRITE | Cl.CL_MEM_ALLOC_HOST_PTR, size, 0);
        RecordedCalls release = RecordedCalls.NONE.defer(cl.function(Cl.RELEASE_MEM_OBJECT), buffer);
        try {
            long address = cl.create(
                    Cl.ENQUEUE_MAP_BUFFER,
                    queue,
                    buffer,
                    Cl.CL_TRUE,
                    Cl.CL_MAP_READ | Cl.CL_MAP_WRITE,
                    0,
                    size,
                    0,
                    0,
                    0);
            return new Owned(
                    aligned(address),
                    release.then(cl.function(Cl.ENQUEUE_UNMAP_MEM_OBJECT), queue, buffer, address, 0, 0, 0)
                            .then(cl.function(Cl.FINISH), queue));
        } catch (HotbayException failure) {
            cl.undo(release);
            throw failure;
        }
    }

    private long padded(String operation, long bytes) {
        long largest = cl.number(Cl.GET_DEVICE_INFO, state.device(), Cl.CL_DEVICE_MAX_MEM_ALLOC_SIZE) - ALIGNMENT;
        if (bytes > largest) {
            throw new MemoryExhaustedException(operation + " of " + bytes + " bytes would pass the " + largest
                    + " that this device gives in one piece. Ask for several smaller buffers.");
        }
        return bytes + ALIGNMENT;
    }

    private static long aligned(long address) {
        return (address + ALIGNMENT - 1) & -ALIGNMENT;
    }
}
