package dev.hotbay.driver.cuda.internal;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;

import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.driver.Calls;
import dev.hotbay.shared.driver.Visit;

/** Pinned host pages through CUDA's virtual memory calls, on the NUMA node nearest to the device. */
final class CudaSegments {
    private static final long PROP_TYPE = Cuda.ALLOCATION_PROP.byteOffset(groupElement("type"));
    private static final long PROP_LOCATION = Cuda.ALLOCATION_PROP.byteOffset(groupElement("location"));
    private static final long ACCESS_LOCATION = Cuda.ACCESS_DESC.byteOffset(groupElement("location"));
    private static final long ACCESS_FLAGS = Cuda.ACCESS_DESC.byteOffset(groupElement("flags"));
    private static final long LOCATION_TYPE = Cuda.LOCATION.byteOffset(groupElement("type"));
    private static final long LOCATION_ID = Cuda.LOCATION.byteOffset(groupElement("id"));

    private final CudaRuntime cuda;
    private final Calls calls;
    private final long context;

    CudaSegments(CudaRuntime cuda, Calls calls, long context) {
        this.cuda = cuda;
        this.calls = calls;
        this.context = context;
    }

    long granularity() {
        try (Scratch properties = Scratch.take(Cuda.ALLOCATION_PROP.byteSize());
                Visit _ = cuda.visit(context)) {
            describe(properties, nearestNode(cuda.getInt(Cuda.CTX_GET_DEVICE)));
            return cuda.getLong(
                    Cuda.MEM_GET_ALLOCATION_GRANULARITY, properties.address(), Cuda.CU_MEM_ALLOC_GRANULARITY_MINIMUM);
        } catch (DeviceLostException lost) {
            throw lost;
        } catch (HotbayException refused) {
            throw new UnavailableException(
                    "CUDA cannot map host pages here; that needs release 12.2 or later. " + refused.getMessage(),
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

    Owned commit(long address, long bytes) {
        try (Scratch properties = Scratch.take(Cuda.ALLOCATION_PROP.byteSize());
                Scratch access = Scratch.take(2 * Cuda.ACCESS_DESC.byteSize());
                Visit visit = cuda.visit(context)) {
            visit.relax();
            int device = cuda.getInt(Cuda.CTX_GET_DEVICE);
            int node = nearestNode(device);
            describe(properties, node);
            allow(access, 0, Cuda.CU_MEM_LOCATION_TYPE_DEVICE, device);
            allow(access, 1, Cuda.CU_MEM_LOCATION_TYPE_HOST_NUMA, node);
            long pages = cuda.getLong(Cuda.MEM_CREATE, bytes, properties.address(), 0);
            RecordedCalls release = cuda.recordedVisit(context).defer(cuda.function(Cuda.MEM_RELEASE), pages);
            try {
                cuda.call(Cuda.MEM_MAP, address, bytes, 0, pages, 0);
                release = release.then(cuda.function(Cuda.MEM_UNMAP), address, bytes);
                cuda.call(Cuda.MEM_SET_ACCESS, address, bytes, access.address(), 2);
                return new Owned(address, release);
            } catch (HotbayException failure) {
                cuda.undo(release);
                throw failure;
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
