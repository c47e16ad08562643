package dev.hotbay.driver.rocm.internal;

import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.CName;
import java.lang.foreign.StructLayout;

/** What the driver uses of HIP's virtual memory calls. */
@CHeader("hip/hip_runtime_api.h")
final class HipVirtualMemory {
    @CName("hipDeviceAttributeVirtualMemoryManagementSupported")
    static final int ATTRIBUTE_SUPPORTED = 89;

    @CName("hipMemAllocationTypePinned")
    static final int ALLOCATION_TYPE_PINNED = 0x1;

    @CName("hipMemHandleTypePosixFileDescriptor")
    static final int HANDLE_TYPE_POSIX_FILE_DESCRIPTOR = 0x1;

    @CName("hipMemLocationTypeDevice")
    static final int LOCATION_TYPE_DEVICE = 1;

    @CName("hipMemAllocationGranularityMinimum")
    static final int GRANULARITY_MINIMUM = 0x0;

    @CName("hipMemAccessFlagsProtRead")
    static final int ACCESS_READ = 1;

    @CName("hipMemAccessFlagsProtReadWrite")
    static final int ACCESS_READ_WRITE = 3;

    static final StructLayout LOCATION =
            structLayout(JAVA_INT.withName("type"), JAVA_INT.withName("id")).withName("hipMemLocation");
    static final StructLayout ACCESS_DESC = structLayout(LOCATION.withName("location"), JAVA_INT.withName("flags"))
            .withName("hipMemAccessDesc");
    static final StructLayout ALLOCATION_PROP = structLayout(
                    JAVA_INT.withName("type"),
                    JAVA_INT.withName("requestedHandleType"),
                    LOCATION.withName("location"),
                    ADDRESS.withName("win32HandleMetaData"),
                    structLayout(
                                    JAVA_BYTE.withName("compressionType"),
                                    JAVA_BYTE.withName("gpuDirectRDMACapable"),
                                    JAVA_SHORT.withName("usage"))
                            .withName("allocFlags"),
                    paddingLayout(4))
            .withName("hipMemAllocationProp");

    static final CFunction DEVICE_CAN_ACCESS_PEER =
            CFunction.of("hipDeviceCanAccessPeer", JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT);
    static final CFunction GET_ALLOCATION_GRANULARITY =
            CFunction.of("hipMemGetAllocationGranularity", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT);
    static final CFunction CREATE = CFunction.of("hipMemCreate", JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG);
    static final CFunction RELEASE = CFunction.of("hipMemRelease", JAVA_INT, ADDRESS);
    static final CFunction EXPORT_TO_SHAREABLE_HANDLE =
            CFunction.of("hipMemExportToShareableHandle", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT, JAVA_LONG);
    static final CFunction IMPORT_FROM_SHAREABLE_HANDLE =
            CFunction.of("hipMemImportFromShareableHandle", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT);
    static final CFunction ADDRESS_RESERVE =
            CFunction.of("hipMemAddressReserve", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS, JAVA_LONG);
    static final CFunction ADDRESS_FREE = CFunction.of("hipMemAddressFree", JAVA_INT, ADDRESS, JAVA_LONG);
    static final CFunction MAP = CFunction.of("hipMemMap", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS, JAVA_LONG);
    static final CFunction UNMAP = CFunction.of("hipMemUnmap", JAVA_INT, ADDRESS, JAVA_LONG);
    static final CFunction SET_ACCESS =
            CFunction.of("hipMemSetAccess", JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG);

    private HipVirtualMemory() {}
}
