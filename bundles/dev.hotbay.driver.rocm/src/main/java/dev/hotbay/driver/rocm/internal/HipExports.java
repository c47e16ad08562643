package dev.hotbay.driver.rocm.internal;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.descriptor.Descriptors;
import dev.hotbay.shared.driver.VirtualMemoryExports;

/** Device memory that HIP exports as the descriptor of a DMA buffer. */
final class HipExports extends VirtualMemoryExports {
    static final Functions FUNCTIONS = new Functions(
            Hip.GET_DEVICE_COUNT,
            HipVirtualMemory.DEVICE_CAN_ACCESS_PEER,
            HipVirtualMemory.GET_ALLOCATION_GRANULARITY,
            HipVirtualMemory.CREATE,
            HipVirtualMemory.RELEASE,
            HipVirtualMemory.EXPORT_TO_SHAREABLE_HANDLE,
            HipVirtualMemory.IMPORT_FROM_SHAREABLE_HANDLE,
            HipVirtualMemory.ADDRESS_RESERVE,
            HipVirtualMemory.ADDRESS_FREE,
            HipVirtualMemory.MAP,
            HipVirtualMemory.UNMAP,
            HipVirtualMemory.SET_ACCESS);

    private static final Types TYPES = new Types(
            HipVirtualMemory.ALLOCATION_PROP,
            HipVirtualMemory.ACCESS_DESC,
            HipVirtualMemory.ALLOCATION_TYPE_PINNED,
            HipVirtualMemory.HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
            HipVirtualMemory.LOCATION_TYPE_DEVICE,
            HipVirtualMemory.GRANULARITY_MINIMUM,
            HipVirtualMemory.ACCESS_READ,
            HipVirtualMemory.ACCESS_READ_WRITE);

    private final HipRuntime hip;

    HipExports(HipRuntime hip) {
        super(hip, FUNCTIONS, TYPES);
        this.hip = hip;
    }

    @Override
    protected int capableDevice() {
        int device = hip.getInt(Hip.GET_DEVICE);
        if (!hip.isAtLeast(6, 2)
                || hip.getInt(Hip.DEVICE_GET_ATTRIBUTE, HipVirtualMemory.ATTRIBUTE_SUPPORTED, device) == 0) {
            throw new UnavailableException("rocm:" + device + " cannot share memory between processes: that needs ROCm"
                    + " 6.2 or later, and a GPU with virtual memory management. Load in each process.");
        }
        return device;
    }

    @Override
    protected long importHandle(int descriptor, long bytes) {
        // hipMemMap reports success whatever the length.
        if (Descriptors.size(descriptor) < bytes) {
            throw new HotbayException("The descriptor is not that of " + bytes + " bytes of an AMD GPU's memory.");
        }
        try (Scratch number = Scratch.take(Integer.BYTES)) {
            number.setInt(0, descriptor);
            // Before 7.1 HIP reads the descriptor through the pointer, so the number itself would kill the process.
            return hip.getLong(
                    HipVirtualMemory.IMPORT_FROM_SHAREABLE_HANDLE,
                    hip.isAtLeast(7, 1) ? descriptor : number.address(),
                    HipVirtualMemory.HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
        }
    }
}
