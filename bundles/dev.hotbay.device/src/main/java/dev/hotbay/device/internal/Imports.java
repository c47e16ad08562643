package dev.hotbay.device.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.dlpack.TensorDescriptor;
import java.util.Objects;

/** Takes over memory that something else allocated. Whatever goes wrong, its deleter runs exactly once. */
final class Imports {
    private Imports() {}

    static TensorHandle tensor(DeviceView view, ManagedTensor owned) {
        TensorDescriptor tensor = owned.descriptor();
        Layout layout = tensor.layout();
        long first = tensor.address() == 0 ? 0 : tensor.address() + layout.lowestOffset();
        long span = layout.endOffset() - layout.lowestOffset();
        MemoryKind kind;
        try {
            kind = kindOf(tensor.device(), view.core);
            check(view.core, first, span, kind);
        } catch (RuntimeException e) {
            view.core.reaper.foreign(owned::close, true);
            throw e;
        }
        Allocation allocation = new Allocation.Foreign(view.core, kind, first, span, tensor.device(), owned::close);
        return new TensorHandle(view, allocation, Lease.of(allocation), tensor.address(), layout, tensor.readOnly());
    }

    static BufferHandle buffer(DeviceView view, long address, long bytes, MemoryKind kind, Runnable release) {
        Objects.requireNonNull(release, "release");
        MemoryKind actual = kind == MemoryKind.DEVICE && view.core.host ? MemoryKind.HOST : kind;
        try {
            check(view.core, address, bytes, actual);
        } catch (RuntimeException e) {
            view.core.reaper.foreign(release, true);
            throw e;
        }
        return new BufferHandle(view, new Allocation.Foreign(view.core, actual, address, bytes, null, release));
    }

    /** The kind that a peer's memory has on a device, or an error if it is not that device's. */
    private static MemoryKind kindOf(DlDevice origin, DeviceCore device) {
        DlDevice own = device.info.memory();
        if (origin.isHost()) {
            boolean pinnedForIt = origin.type() != DlDevice.CPU
                    && origin.type() == device.info.pinnedMemory().type();
            return pinnedForIt ? MemoryKind.PINNED : MemoryKind.HOST;
        }
        if (asDeviceMemory(origin).equals(own)) {
            return MemoryKind.DEVICE;
        }
        throw new IllegalArgumentException("A tensor on %s cannot be imported on %s. Find its device with Devices.find."
                .formatted(origin, device.id));
    }

    /** Managed memory is treated as its device's: touching it from the host during a kernel can fault. */
    static DlDevice asDeviceMemory(DlDevice origin) {
        return origin.type() == DlDevice.CUDA_MANAGED ? new DlDevice(DlDevice.CUDA, origin.id()) : origin;
    }

    private static void check(DeviceCore device, long address, long bytes, MemoryKind kind) {
        device.context.checkReady();
        if (bytes < 0 || (kind.isHostAccessible() && (address < 0 || address + bytes < 0))) {
            throw new IllegalArgumentException("%d bytes at 0x%x are not a range of memory.".formatted(bytes, address));
        }
    }
}
