package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Layout;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A handle on contiguous bytes. */
public final class BufferHandle extends MemoryHandle implements Buffer {
    private BufferHandle(MemoryOwner owner, Claim claim, Lease lease, long offset, long bytes, boolean readOnly) {
        super(owner, claim, lease, offset, bytes, readOnly);
    }

    /** The first handle on a whole allocation. It takes over that one's first lease, also if it fails. */
    public static BufferHandle of(MemoryOwner owner, Allocation allocation, boolean readOnly) {
        try {
            return new BufferHandle(owner, allocation, allocation.firstLease(), 0, allocation.bytes(), readOnly);
        } catch (RuntimeException | Error e) {
            allocation.firstLease().close();
            throw e;
        }
    }

    static Factory<BufferHandle> at(long offset, long bytes, boolean readOnly) {
        return (owner, claim, lease) -> new BufferHandle(owner, claim, lease, offset, bytes, readOnly);
    }

    @Override
    public @Nullable Layout typedLayout() {
        return null;
    }

    @Override
    public void read(long offset, MemorySegment target) {
        checkRange(offset, target.byteSize());
        owner().copies().read(this, offset, target);
    }

    @Override
    public void write(long offset, MemorySegment source) {
        checkRange(offset, source.byteSize());
        owner().copies().write(this, offset, source);
    }

    @Override
    public Buffer slice(long offset, long bytes) {
        checkRange(offset, bytes);
        return view(at(offset() + offset, bytes, isDeclaredReadOnly()));
    }

    @Override
    public Tensor tensor(long offset, Layout layout) {
        checkRange(offset, 0);
        checkRange(offset + layout.lowestOffset(), layout.endOffset() - layout.lowestOffset());
        return view(TensorHandle.at(offset() + offset, layout, isDeclaredReadOnly()));
    }

    @Override
    public Buffer asReadOnly() {
        return view(at(offset(), byteSize(), true));
    }

    @Override
    public Buffer retain(Scope scope) {
        return retainIn(scope, at(offset(), byteSize(), isDeclaredReadOnly()));
    }

    public void checkRange(long offset, long bytes) {
        if (offset < 0 || bytes < 0 || bytes > byteSize() - offset) {
            throw new IndexOutOfBoundsException(
                    "%d bytes at offset %d are not within a %s.".formatted(bytes, offset, this));
        }
    }
}
