package dev.hotbay.driver.cuda.internal;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;

import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.driver.ContextCalls;
import dev.hotbay.shared.driver.ContextGuard;

/** Pinned host pages through CUDA's virtual memory calls, on the NUMA node nearest to the device. */
final class CudaSegments {
    private static final long PROP_TYPE = Cuda.ALLOCATION_PROP.byteOffset(groupElement("type"));
    private static final long PROP_LOCATION = Cuda.ALLOCATION_PROP.byteOffset(groupElement("location"));
    private static final long ACCESS_LOCATION = Cuda.ACCESS_DESC.byteOffset(groupElement("location"));
    private static final long ACCESS_FLAGS = Cuda.ACCESS_DESC.byteOffset(groupElement("flags"));
    private static final long LOCATION_TYPE = Cuda.LOCATION.byteOffset(groupElement("type"));
    private static final long LOCATION_ID = Cuda.LOCATION.byteOffset(groupElement("id"));

    private final CudaRuntime cuda;
    private final ContextCalls calls;
    private final long context;

    CudaSegments(CudaRuntime cuda, ContextCalls calls, long context) {
        this.cuda = cuda;
        this.calls = calls;
        this.context = context;
    }

    long granularity() {
        try (Scratch properties = Scratch.take(Cuda.ALLOCATION_PROP.byteSize());
                ContextGuard guard = cuda.enter(context)) {
            guard.relax();
            describe(properties, nearestNode(cuda.getInt(Cuda.CTX_GET_DEVICE)));
            long page = cuda.getLong(
                    Cuda.MEM_GET_ALLOCATION_GRANULARITY, properties.address(), Cuda.CU_MEM_ALLOC_GRANULARITY_MINIMUM);
            tryOnePage(properties, page);
            return page;
        } catch (DeviceLostException lost) {
            throw lost;
        } catch (HotbayException refused) {
            throw new UnavailableException(
                    "CUDA cannot map host pages here. That needs release 12.2 or later and, in a container, the"
                            + " capability SYS_NICE. " + refused.getMessage(),
                    refused);
        }
    }

    Owned reserve(long bytes) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            int code = calls.tryRelaxed(context, Cuda.MEM_ADDRESS_RESERVE, out.address(), bytes, 0, 0, 0);
            calls.checkSized(Cuda.MEM_ADDRESS_RESERVE, bytes, code);
            return new Owned(out.getLong(0), calls.release(context, Cuda.MEM_ADDRESS_FREE, out.getLong(0), bytes));
        }
    }

    /** A mapping has only the access that was granted, and pinned memory must serve every device. */
    Owned commit(long address, long bytes) {
        int devices = cuda.getInt(Cuda.DEVICE_GET_COUNT);
        try (Scratch properties = Scratch.take(Cuda.ALLOCATION_PROP.byteSize());
                Scratch access = Scratch.take((devices + 1) * Cuda.ACCESS_DESC.byteSize());
                ContextGuard guard = cuda.enter(context)) {
            guard.relax();
            int node = nearestNode(cuda.getInt(Cuda.CTX_GET_DEVICE));
            describe(properties, node);
            for (int ordinal = 0; ordinal < devices; ordinal++) {
                allow(access, ordinal, Cuda.CU_MEM_LOCATION_TYPE_DEVICE, ordinal);
            }
            allow(access, devices, Cuda.CU_MEM_LOCATION_TYPE_HOST_NUMA, node);
            long pages = cuda.getLong(Cuda.MEM_CREATE, bytes, properties.address(), 0);
            RecordedCalls release = cuda.recordedEntry(context).defer(cuda.function(Cuda.MEM_RELEASE), pages);
            try {
                cuda.call(Cuda.MEM_MAP, address, bytes, 0, pages, 0);
                release = release.then(cuda.function(Cuda.MEM_UNMAP), address, bytes);
                cuda.call(Cuda.MEM_SET_ACCESS, address, bytes, access.address(), devices + 1L);
                return new Owned(address, release);
            } catch (HotbayException failure) {
                cuda.undo(release);
                throw failure;
            }
        }
    }

    /** Docker's default profile forbids the NUMA system calls that cuMemCreate makes, though the query succeeds. */
    private void tryOnePage(Scratch properties, long page) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            int code = cuda.tryCall(Cuda.MEM_CREATE, out.address(), page, properties.address(), 0);
            if (cuda.checkOr(Cuda.MEM_CREATE, code, Cuda.CUDA_ERROR_OUT_OF_MEMORY)) {
                cuda.undo(RecordedCalls.NONE.then(cuda.function(Cuda.MEM_RELEASE), out.getLong(0)));
            }
        }
    }

    /** A machine without NUMA answers -1, and its one node is 0. */
    private int nearestNode(int device) {
        return Math.max(0, cuda.getInt(Cuda.DEVICE_GET_ATTRIBUTE, Cuda.CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, device));
    }

    private static void describe(Scratch properties, int node) {
        properties.setInt(PROP_TYPE, Cuda.CU_MEM_ALLOCATION_TYPE_PINNED);
        properties.setInt(PROP_LOCATION + LOCATION_TYPE, Cuda.CU_MEM_LOCATION_TYPE_HOST_NUMA);
        properties.setInt(PROP_LOCATION + LOCATION_ID, node);
    }

    private static void allow(Scratch access, int index, int locationType, int id) {
        long start = index * Cuda.ACCESS_DESC.byteSize();
        access.setInt(start + ACCESS_LOCATION + LOCATION_TYPE, locationType);
        access.setInt(start + ACCESS_LOCATION + LOCATION_ID, id);
        access.setInt(start + ACCESS_FLAGS, Cuda.CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    }
}
