package dev.hotbay.safetensors.internal;

import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.shared.text.Text;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Reads chosen tensors, and slices of them, from open shards. */
final class OpenCheckpoint implements Checkpoint {
    private final Shards shards;
    private final Device device;
    private final List<TensorInfo> contents;
    private volatile boolean closed;

    OpenCheckpoint(Shards shards, Device device) {
        this.shards = shards;
        this.device = device;
        this.contents = shards.tensors().stream().map(StoredTensor::info).toList();
    }

    @Override
    public List<TensorInfo> contents() {
        return contents;
    }

    @Override
    public Map<String, String> metadata() {
        return shards.metadata();
    }

    @Override
    public Tensor read(String name) {
        StoredTensor tensor = find(name);
        return readRows(tensor, tensor.info().layout(), 1, 0);
    }

    @Override
    public Tensor read(String name, int axis, long start, long end) {
        StoredTensor tensor = find(name);
        Layout whole = tensor.info().layout();
        long[] shape = whole.shape();
        Objects.checkIndex(axis, shape.length);
        Objects.checkFromToIndex(start, end, shape[axis]);
        if (start == 0 && end == shape[axis]) {
            return read(name);
        }
        shape[axis] = end - start;
        Layout slice = Layout.dense(whole.dataType(), shape);
        if (slice.byteSize() == 0) {
            return readRows(tensor, slice, 0, 0);
        }
        long step = whole.stride(axis);
        wholeBytes(whole, step * shape[axis]);
        wholeBytes(whole, step * whole.size(axis));
        return readRows(tensor, slice, slice.elementCount() / (step * shape[axis]), wholeBytes(whole, step * start));
    }

    @Override
    public Weights load(Collection<String> names) {
        checkOpen();
        Set<String> chosen = new HashSet<>(names);
        chosen.forEach(shards::tensor);
        List<StoredTensor> tensors = shards.tensors().stream()
                .filter(tensor -> chosen.contains(tensor.info().name()))
                .toList();
        return LoadedWeights.read(shards, tensors, device, Progress.NONE);
    }

    @Override
    public void close() {
        closed = true;
        shards.close();
    }

    /** Sees the stored tensor and the result as so many rows, and reads the same part of each. */
    private Tensor readRows(StoredTensor tensor, Layout result, long rows, long skippedBytes) {
        try (Buffer memory = device.allocate(result.byteSize());
                var window = new TransferWindow(Progress.NONE)) {
            var reads = new ReadBatcher(memory, window);
            for (long row = 0; row < rows; row++) {
                long position = tensor.position() + row * (tensor.byteSize() / rows) + skippedBytes;
                long rowBytes = result.byteSize() / rows;
                reads.add(tensor.file(), position, row * rowBytes, rowBytes);
            }
            reads.finish();
            Tensor read = memory.tensor(0, result);
            read.setLabel(Text.printable(tensor.info().name()));
            return read;
        }
    }

    private static long wholeBytes(Layout layout, long elements) {
        if (elements % Byte.SIZE * layout.dataType().bits() % Byte.SIZE != 0) {
            throw new IllegalArgumentException("That range of " + layout + " would split a byte between two elements.");
        }
        return layout.dataType().byteSize(elements);
    }

    private StoredTensor find(String name) {
        checkOpen();
        return shards.tensor(name);
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("The checkpoint is closed.");
        }
    }
}
