package dev.hotbay.device.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Layout;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A buffer. */
final class BufferHandle extends MemoryHandle implements Buffer {
    /** The first owner of a whole allocation. */
    BufferHandle(DeviceView view, Allocation allocation) {
        this(view, allocation, Lease.of(allocation), allocation.address, allocation.bytes, false);
    }

    BufferHandle(DeviceView view, Allocation allocation, Lease lease, long address, long bytes, boolean readOnly) {
        super(view, allocation, lease, address, bytes, readOnly);
    }

    @Override
    @Nullable
    Layout typedLayout() {
        return null;
    }

    @Override
    public void read(long offset, MemorySegment target) {
        checkRange(offset, target.byteSize());
        Transfers.read(this, offset, target);
    }

    @Override
    public void write(long offset, MemorySegment source) {
        checkRange(offset, source.byteSize());
        Transfers.write(this, offset, source);
    }

    @Override
    public Buffer slice(long offset, long bytes) {
        checkRange(offset, bytes);
        return new BufferHandle(view, allocation, share(), address + offset, bytes, readOnly);
    }

    @Override
    public Tensor tensor(long offset, Layout layout) {
        checkRange(offset, 0);
        checkRange(offset + layout.lowestOffset(), layout.endOffset() - layout.lowestOffset());
        return new TensorHandle(view, allocation, share(), address + offset, layout, readOnly);
    }

    @Override
    public Buffer asReadOnly() {
        return new BufferHandle(view, allocation, share(), address, byteSize, true);
    }

    @Override
    public Buffer retain(Scope scope) {
        return retainIn(scope, owner -> new BufferHandle(owner, allocation, share(), address, byteSize, readOnly));
    }

    private void checkRange(long offset, long bytes) {
        if (offset < 0 || bytes < 0 || bytes > byteSize - offset) {
            throw new IndexOutOfBoundsException(
                    "%d bytes at offset %d are not within a %s.".formatted(bytes, offset, this));
        }
    }
}
