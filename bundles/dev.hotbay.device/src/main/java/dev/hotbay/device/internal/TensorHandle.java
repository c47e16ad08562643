package dev.hotbay.device.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.dlpack.TensorDescriptor;
import java.util.Objects;

/** A tensor. */
final class TensorHandle extends MemoryHandle implements Tensor {
    private final Layout layout;

    TensorHandle(DeviceView view, Allocation allocation, Lease lease, long address, Layout layout, boolean readOnly) {
        super(view, allocation, lease, address, layout.byteSize(), readOnly);
        this.layout = layout;
    }

    @Override
    Layout typedLayout() {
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
        long offset = sliced.elementCount() == 0 ? 0 : Runs.byteOffset(layout, start * layout.stride(axis));
        return new TensorHandle(view, allocation, share(), address + offset, sliced, readOnly);
    }

    @Override
    public Buffer asBuffer() {
        if (!layout.isContiguous()) {
            throw new IllegalStateException("A " + this + " is not contiguous. Copy it to a row-major tensor first.");
        }
        return new BufferHandle(view, allocation, share(), address, byteSize, readOnly);
    }

    @Override
    public Tensor asReadOnly() {
        return new TensorHandle(view, allocation, share(), address, layout, true);
    }

    @Override
    public Tensor retain(Scope scope) {
        return retainIn(scope, owner -> new TensorHandle(owner, allocation, share(), address, layout, readOnly));
    }

    @Override
    public DlDevice dlpackDevice() {
        return allocation.dlpackDevice();
    }

    @Override
    public ManagedTensor toDlpack(Abi abi) {
        // Memory that came with a null pointer goes out with one, whatever slice of it this is.
        boolean hasData = allocation.address != 0;
        var descriptor = new TensorDescriptor(hasData ? address : 0, dlpackDevice(), layout, readOnly);
        Export export = new Export(allocation, hasData ? lease() : share(), view.scope.name(), byteSize);
        try {
            ManagedTensor managed = ManagedTensor.exportUnchecked(descriptor, abi, export);
            allocation.exported = true;
            return managed;
        } catch (RuntimeException | Error e) {
            export.run();
            throw e;
        }
    }

    @Override
    public Tensor asBorrowed() {
        return this;
    }

    @Override
    public ManagedTensor toDlpack(Abi abi, dev.hotbay.device.DeviceStream consumer) {
        queuedWork().forEach(consumer::waitFor);
        return toDlpack(abi);
    }
}
