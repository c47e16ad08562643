package dev.hotbay.device.internal.memory;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.dlpack.TensorDescriptor;
import java.util.Objects;

/** Takes over memory that something else allocated. Whatever goes wrong, its deleter runs exactly once. */
public final class Imports {
    private Imports() {}

    public static Tensor tensor(MemoryOwner owner, ManagedTensor owned) {
        VendorContext device = owner.memory().context();
        TensorDescriptor tensor = owned.descriptor();
        Layout layout = tensor.layout();
        long first = tensor.address() == 0 ? 0 : tensor.address() + layout.lowestOffset();
        long span = layout.endOffset() - layout.lowestOffset();
        Allocation allocation;
        try {
            MemoryKind kind = kindOf(tensor.device(), device);
            check(device, first, span, kind);
            allocation =
                    new ForeignAllocation(owner, kind, first, span, tensor.device(), owned::isWritable, owned::close);
        } catch (RuntimeException | Error e) {
            device.reaper().foreign(owned::close, true);
            throw e;
        }
        return TensorHandle.of(owner, allocation, tensor.address() - first, layout, tensor.readOnly());
    }

    public static Buffer buffer(MemoryOwner owner, long address, long bytes, MemoryKind kind, Runnable release) {
        Objects.requireNonNull(release, "release");
        VendorContext device = owner.memory().context();
        Allocation allocation;
        try {
            MemoryKind actual = kind == MemoryKind.DEVICE && device.isHost() ? MemoryKind.HOST : kind;
            check(device, address, bytes, actual);
            allocation = new ForeignAllocation(owner, actual, address, bytes, null, () -> true, release);
        } catch (RuntimeException | Error e) {
            device.reaper().foreign(release, true);
            throw e;
        }
        return BufferHandle.of(owner, allocation, false);
    }

    /** Managed memory is treated as its device's: touching it from the host during a kernel can fault. */
    public static DlDevice asDeviceMemory(DlDevice origin) {
        return origin.type() == DlDevice.CUDA_MANAGED ? new DlDevice(DlDevice.CUDA, origin.id()) : origin;
    }

    /** The kind that a peer's memory has on a device, or an error if it is not that device's. */
    private static MemoryKind kindOf(DlDevice origin, VendorContext device) {
        if (origin.isHost()) {
            boolean pinnedForIt = origin.type() != DlDevice.CPU
                    && origin.type() == device.info().pinnedMemory().type();
            return pinnedForIt ? MemoryKind.PINNED : MemoryKind.HOST;
        }
        if (asDeviceMemory(origin).equals(device.info().memory())) {
            return MemoryKind.DEVICE;
        }
        throw new IllegalArgumentException("A tensor on %s cannot be imported on %s. Find its device with Devices.find."
                .formatted(origin, device.id()));
    }

    private static void check(VendorContext device, long address, long bytes, MemoryKind kind) {
        device.checkReady();
        if (bytes < 0 || (kind.isHostAccessible() && (address < 0 || address + bytes < 0))) {
            throw new IllegalArgumentException("%d bytes at 0x%x are not a range of memory.".formatted(bytes, address));
        }
    }
}
