package dev.hotbay.storage.internal.transfer;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Memory;
import dev.hotbay.device.MemoryKind;
import java.util.function.UnaryOperator;

/** The device memory of one transfer. It goes by the address, as a view would close with the caller's scope. */
public final class HeldMemory {
    private final Memory memory;
    private final Device device;
    private final long address;
    private final long byteSize;
    private final Lease held;
    private final UnaryOperator<Device> staging;

    /**
     * Takes no hold of its own.
     *
     * @param held the transfer's lease on the memory, which each view shares
     * @param staging gives the memory's device in the scope that is to own scratch memory
     */
    public HeldMemory(Memory memory, Lease held, UnaryOperator<Device> staging) {
        this.memory = memory;
        this.device = memory.device();
        this.address = memory.address();
        this.byteSize = memory.byteSize();
        this.held = held;
        this.staging = staging;
    }

    public Device device() {
        return device;
    }

    public long address() {
        return address;
    }

    public long byteSize() {
        return byteSize;
    }

    /** Ask after moving the bytes, as an isolated scope may take the memory while the transfer is queued. */
    public boolean isIsolated() {
        return memory.isIsolated();
    }

    /** The device in the scope that is to own scratch memory. */
    public Device staging() {
        return staging.apply(device);
    }

    /** Gives a range in the scope of that device. The callback runs once it is closed and no copy uses it. */
    public Buffer view(Device owner, long offset, long bytes, Runnable released) {
        Lease share = held.share();
        return owner.wrapUnchecked(address + offset, bytes, MemoryKind.DEVICE, () -> {
            share.close();
            released.run();
        });
    }
}
