package dev.hotbay.shared.driver;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;

import dev.hotbay.core.HotbayException;
import dev.hotbay.device.spi.ExportableMemory;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.descriptor.Descriptors;
import java.lang.foreign.StructLayout;

/**
 * Exportable device memory through the virtual memory calls that CUDA and HIP have in common. Each mapping has a handle,
 * an address range and a descriptor of its own.
 */
public abstract class VirtualMemoryExports implements ExportableMemory {
    /** The vendor's functions. */
    public record Functions(
            CFunction deviceCount,
            CFunction canAccessPeer,
            CFunction granularity,
            CFunction create,
            CFunction release,
            CFunction export,
            CFunction importHandle,
            CFunction reserve,
            CFunction unreserve,
            CFunction map,
            CFunction unmap,
            CFunction setAccess) {
        /** Says that the ability needs them all. */
        public void declare(Abilities abilities) {
            abilities.optional(
                    ExportableMemory.class,
                    "exportable memory",
                    deviceCount,
                    canAccessPeer,
                    granularity,
                    create,
                    release,
                    export,
                    importHandle,
                    reserve,
                    unreserve,
                    map,
                    unmap,
                    setAccess);
        }
    }

    /** The vendor's structs and constants. */
    public record Types(
            StructLayout properties,
            StructLayout access,
            int pinned,
            int posixDescriptor,
            int onDevice,
            int minimumGranularity,
            int read,
            int readWrite) {}

    private final VendorRuntime runtime;
    private final Functions functions;
    private final Types types;

    protected VirtualMemoryExports(VendorRuntime runtime, Functions functions, Types types) {
        this.runtime = runtime;
        this.functions = functions;
        this.types = types;
    }

    /**
     * The ordinal of the current context's device.
     *
     * @throws dev.hotbay.core.UnavailableException if it cannot export memory
     */
    protected abstract int capableDevice();

    /** Imports a descriptor, which stays open, and gives the vendor's handle. */
    protected abstract long importHandle(int descriptor, long bytes);

    /** Whether new memory should ask to be reachable by direct storage and network cards. */
    protected boolean offersRdma(int device) {
        return false;
    }

    @Override
    public final Mapping createExportable(long context, long bytes) {
        try (Scratch properties = Scratch.take(types.properties.byteSize());
                Scratch out = Scratch.take(Long.BYTES);
                ContextGuard guard = runtime.enter(context)) {
            guard.relax();
            int device = capableDevice();
            describe(properties, device);
            long granule = runtime.getLong(functions.granularity, properties.address(), types.minimumGranularity);
            long length = Math.ceilDiv(bytes, granule) * granule;
            int code = runtime.tryCall(functions.create, out.address(), length, properties.address(), 0);
            if (code != 0) {
                throw runtime.failure(functions.create.name() + " of " + length + " bytes", code);
            }
            Builder mapping = new Builder(context, length);
            try {
                long handle = mapping.own(out.getLong(0));
                int descriptor = runtime.getInt(functions.export, handle, types.posixDescriptor, 0);
                mapping.closeAtEnd(descriptor);
                Descriptors.closeOnExec(descriptor);
                return mapping.map(handle, descriptor, device, types.readWrite);
            } catch (HotbayException failure) {
                runtime.undo(mapping.release);
                throw failure;
            }
        }
    }

    @Override
    public final Mapping importReadOnly(long context, int descriptor, long bytes) {
        try (ContextGuard guard = runtime.enter(context)) {
            guard.relax();
            int device = capableDevice();
            Builder mapping = new Builder(context, bytes);
            try {
                // Some releases of ROCm read the descriptor only when access is granted, so it is kept.
                int own = Descriptors.duplicate(descriptor);
                mapping.closeAtEnd(own);
                return mapping.map(mapping.own(importHandle(own, bytes)), own, device, types.read);
            } catch (HotbayException failure) {
                runtime.undo(mapping.release);
                throw failure;
            }
        }
    }

    private void describe(Scratch properties, int device) {
        StructLayout layout = types.properties;
        properties.setInt(layout.byteOffset(groupElement("type")), types.pinned);
        // The second member, whose name differs between the vendors.
        properties.setInt(layout.byteOffset(groupElement(1)), types.posixDescriptor);
        locate(properties, layout, device);
        if (offersRdma(device)) {
            long flag = layout.byteOffset(groupElement("allocFlags"), groupElement("gpuDirectRDMACapable"));
            properties.segment().asSlice(flag, 1).fill((byte) 1);
        }
    }

    private void locate(Scratch struct, StructLayout layout, int device) {
        struct.setInt(layout.byteOffset(groupElement("location"), groupElement("type")), types.onDevice);
        struct.setInt(layout.byteOffset(groupElement("location"), groupElement("id")), device);
    }

    /** One mapping in the making, with the calls that undo it so far. */
    private final class Builder {
        private final long bytes;
        private RecordedCalls release;

        Builder(long context, long bytes) {
            this.bytes = bytes;
            release = runtime.recordedEntry(context);
        }

        long own(long handle) {
            release = release.defer(runtime.function(functions.release), handle);
            return handle;
        }

        void closeAtEnd(int descriptor) {
            release = Descriptors.deferClose(release, descriptor);
        }

        Mapping map(long handle, int descriptor, int device, int access) {
            long address = runtime.getLong(functions.reserve, bytes, 0, 0, 0);
            release = release.defer(runtime.function(functions.unreserve), address, bytes);
            runtime.call(functions.map, address, bytes, 0, handle, 0);
            release = release.defer(runtime.function(functions.unmap), address, bytes);
            // Enabling peer access does not cover a mapping, which has only the access that was granted.
            int devices = runtime.getInt(functions.deviceCount);
            for (int user = 0; user < devices; user++) {
                if (user == device || runtime.getInt(functions.canAccessPeer, user, device) != 0) {
                    grant(address, user, access, user == device);
                }
            }
            return new Mapping(new Owned(address, release), bytes, descriptor);
        }

        /** A peer may be refused, as when a device has too many. The memory serves its own device all the same. */
        private void grant(long address, int user, int access, boolean required) {
            try (Scratch grant = Scratch.take(types.access.byteSize())) {
                locate(grant, types.access, user);
                grant.setInt(types.access.byteOffset(groupElement("flags")), access);
                int code = runtime.tryCall(functions.setAccess, address, bytes, grant.address(), 1);
                if (required) {
                    runtime.check(functions.setAccess, code);
                }
            }
        }
    }
}
