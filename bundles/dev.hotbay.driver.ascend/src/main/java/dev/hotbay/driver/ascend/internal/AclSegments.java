package dev.hotbay.driver.ascend.internal;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;

import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.driver.ContextCalls;
import dev.hotbay.shared.driver.ContextGuard;

/** Pinned host pages through AscendCL's virtual memory calls. */
final class AclSegments {
    private static final long HANDLE_TYPE = Acl.PHYSICAL_MEM_PROP.byteOffset(groupElement("handleType"));
    private static final long ALLOCATION_TYPE = Acl.PHYSICAL_MEM_PROP.byteOffset(groupElement("allocationType"));
    private static final long MEM_ATTR = Acl.PHYSICAL_MEM_PROP.byteOffset(groupElement("memAttr"));
    private static final long LOCATION_TYPE =
            Acl.PHYSICAL_MEM_PROP.byteOffset(groupElement("location"), groupElement("type"));

    /** The flag of a reservation for huge pages, which has no name in the header. */
    private static final long HUGE_PAGES = 1;

    private final AclRuntime acl;
    private final ContextCalls calls;
    private final long context;

    AclSegments(AclRuntime acl, ContextCalls calls, long context) {
        this.acl = acl;
        this.calls = calls;
        this.context = context;
    }

    long granularity() {
        try (Scratch properties = Scratch.take(Acl.PHYSICAL_MEM_PROP.byteSize());
                Scratch out = Scratch.take(Long.BYTES)) {
            describe(properties);
            calls.relaxed(
                    context,
                    Acl.MEM_GET_ALLOCATION_GRANULARITY,
                    properties.address(),
                    Acl.ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM,
                    out.address());
            return out.getLong(0);
        } catch (DeviceLostException lost) {
            throw lost;
        } catch (HotbayException refused) {
            throw new UnavailableException("AscendCL cannot map host pages here. " + refused.getMessage(), refused);
        }
    }

    Owned reserve(long bytes) {
        return calls.allocate(context, Acl.RELEASE_MEM_ADDRESS, Acl.RESERVE_MEM_ADDRESS, bytes, 0, 0, HUGE_PAGES);
    }

    Owned commit(long address, long bytes) {
        try (Scratch properties = Scratch.take(Acl.PHYSICAL_MEM_PROP.byteSize());
                ContextGuard guard = acl.enter(context)) {
            guard.relax();
            describe(properties);
            long pages = acl.getLong(Acl.MALLOC_PHYSICAL, bytes, properties.address(), 0);
            RecordedCalls release = acl.recordedEntry(context).defer(acl.function(Acl.FREE_PHYSICAL), pages);
            try {
                acl.call(Acl.MAP_MEM, address, bytes, 0, pages, 0);
                return new Owned(address, release.then(acl.function(Acl.UNMAP_MEM), address));
            } catch (HotbayException failure) {
                acl.undo(release);
                throw failure;
            }
        }
    }

    /** The attribute asks for huge pages; the location, not its name, puts them on the host. */
    private static void describe(Scratch properties) {
        properties.setInt(HANDLE_TYPE, Acl.ACL_MEM_HANDLE_TYPE_NONE);
        properties.setInt(ALLOCATION_TYPE, Acl.ACL_MEM_ALLOCATION_TYPE_PINNED);
        properties.setInt(MEM_ATTR, Acl.ACL_HBM_MEM_HUGE);
        properties.setInt(LOCATION_TYPE, Acl.ACL_MEM_LOCATION_TYPE_HOST);
    }
}
