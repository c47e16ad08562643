package dev.hotbay.driver.cuda.internal;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.shared.driver.VirtualMemoryExports;

/** Device memory that CUDA exports as a POSIX file descriptor. */
final class CudaExports extends VirtualMemoryExports {
    static final Functions FUNCTIONS = new Functions(
            Cuda.DEVICE_GET_COUNT,
            Cuda.DEVICE_CAN_ACCESS_PEER,
            Cuda.MEM_GET_ALLOCATION_GRANULARITY,
            Cuda.MEM_CREATE,
            Cuda.MEM_RELEASE,
            Cuda.MEM_EXPORT_TO_SHAREABLE_HANDLE,
            Cuda.MEM_IMPORT_FROM_SHAREABLE_HANDLE,
            Cuda.MEM_ADDRESS_RESERVE,
            Cuda.MEM_ADDRESS_FREE,
            Cuda.MEM_MAP,
            Cuda.MEM_UNMAP,
            Cuda.MEM_SET_ACCESS);

    private static final Types TYPES = new Types(
            Cuda.ALLOCATION_PROP,
            Cuda.ACCESS_DESC,
            Cuda.CU_MEM_ALLOCATION_TYPE_PINNED,
            Cuda.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
            Cuda.CU_MEM_LOCATION_TYPE_DEVICE,
            Cuda.CU_MEM_ALLOC_GRANULARITY_MINIMUM,
            Cuda.CU_MEM_ACCESS_FLAGS_PROT_READ,
            Cuda.CU_MEM_ACCESS_FLAGS_PROT_READWRITE);

    private final CudaRuntime cuda;

    CudaExports(CudaRuntime cuda) {
        super(cuda, FUNCTIONS, TYPES);
        this.cuda = cuda;
    }

    @Override
    protected int capableDevice() {
        int device = cuda.getInt(Cuda.CTX_GET_DEVICE);
        if (!has(device, Cuda.CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)
                || !has(device, Cuda.CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED)) {
            throw new UnavailableException("cuda:" + device + " cannot share memory between processes: CUDA exports"
                    + " none of it as a file descriptor, as on some virtual GPUs. Load in each process.");
        }
        return device;
    }

    /** {@code cuMemMap} refuses a length that is not the memory's. */
    @Override
    protected long importHandle(int descriptor, long bytes) {
        return cuda.getLong(
                Cuda.MEM_IMPORT_FROM_SHAREABLE_HANDLE, descriptor, Cuda.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    }

    @Override
    protected boolean offersRdma(int device) {
        return has(device, Cuda.CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED);
    }

    private boolean has(int device, int attribute) {
        return cuda.getInt(Cuda.DEVICE_GET_ATTRIBUTE, attribute, device) != 0;
    }
}
