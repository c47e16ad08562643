package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.dlpack.ManagedTensor;
import java.util.Objects;

/** A handle on typed, strided bytes. */
public final class TensorHandle extends MemoryHandle implements Tensor {
    private final Layout layout;

    private TensorHandle(MemoryOwner owner, Claim claim, Lease lease, long offset, Layout layout, boolean readOnly) {
        super(owner, claim, lease, offset, layout.byteSize(), readOnly);
        this.layout = layout;
    }

    private TensorHandle(TensorHandle lender) {
        super(lender);
        layout = lender.layout;
    }

    /** The first handle on an allocation. It takes over that one's first lease, also if it fails. */
    public static TensorHandle of(
            MemoryOwner owner, Allocation allocation, long offset, Layout layout, boolean readOnly) {
        try {
            return new TensorHandle(owner, allocation, allocation.firstLease(), offset, layout, readOnly);
        } catch (RuntimeException | Error e) {
            allocation.firstLease().close();
            throw e;
        }
    }

    static Factory<TensorHandle> at(long offset, Layout layout, boolean readOnly) {
        return new At(offset, layout, readOnly);
    }

    @Override
    public Layout typedLayout() {
        return layout;
    }

    @Override
    public Layout layout() {
        return layout;
    }

    @Override
    public Tensor slice(int axis, long start, long end) {
        long[] shape = layout.shape();
        Objects.checkFromToIndex(start, end, shape[Objects.checkIndex(axis, shape.length)]);
        shape[axis] = end - start;
        Layout sliced = Layout.strided(layout.dataType(), shape, layout.strides());
        long skipped = sliced.elementCount() == 0 ? 0 : Runs.byteOffset(layout, start * layout.stride(axis));
        return view(at(offset() + skipped, sliced, isDeclaredReadOnly()));
    }

    @Override
    public Tensor select(int axis, long index) {
        Objects.checkIndex(index, layout.size(Objects.checkIndex(axis, layout.rank())));
        Layout selected = Views.withoutAxis(layout, axis);
        long skipped = selected.elementCount() == 0 ? 0 : Runs.byteOffset(layout, index * layout.stride(axis));
        return view(at(offset() + skipped, selected, isDeclaredReadOnly()));
    }

    @Override
    public Tensor reshape(long... shape) {
        return view(at(offset(), Views.reshape(layout, shape), isDeclaredReadOnly()));
    }

    @Override
    public Tensor permute(int... axes) {
        return view(at(offset(), Views.permute(layout, axes), isDeclaredReadOnly()));
    }

    @Override
    public Buffer asBuffer() {
        if (!layout.isContiguous()) {
            throw new IllegalStateException("A " + this + " is not contiguous. Copy it to a row-major tensor first.");
        }
        return view(BufferHandle.at(offset(), byteSize(), isDeclaredReadOnly()));
    }

    @Override
    public void convertTo(Tensor target) {
        owner().copies().convert(this, (TensorHandle) of(target));
    }

    @Override
    public Tensor asReadOnly() {
        return view(at(offset(), layout, true));
    }

    @Override
    public Tensor asNonOwning() {
        checkOpen();
        return new TensorHandle(this);
    }

    @Override
    public Tensor retain(Scope scope) {
        return retainIn(scope, at(offset(), layout, isDeclaredReadOnly()));
    }

    @Override
    public DlDevice dlpackDevice() {
        return allocation().dlpackDevice();
    }

    @Override
    public ManagedTensor toDlpack(Abi abi) {
        return DlpackExport.of(this, abi, null);
    }

    @Override
    public ManagedTensor toDlpack(Abi abi, DeviceStream consumer) {
        return DlpackExport.of(this, abi, Objects.requireNonNull(consumer, "consumer"));
    }

    /** Not a lambda: a model's tensors are viewed in a new JVM, where making one costs more than the view. */
    private record At(long offset, Layout layout, boolean readOnly) implements Factory<TensorHandle> {
        @Override
        public TensorHandle make(MemoryOwner owner, Claim claim, Lease lease) {
            return new TensorHandle(owner, claim, lease, offset, layout, readOnly);
        }
    }
}
