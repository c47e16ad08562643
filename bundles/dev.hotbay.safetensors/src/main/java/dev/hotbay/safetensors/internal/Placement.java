package dev.hotbay.safetensors.internal;

import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.device.Buffer;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Where each tensor lies in one allocation. It refers to no file, so loaded weights keep none alive. */
final class Placement {
    /** What DLPack promises its consumers, and GPU kernels rely on. */
    static final long ALIGNMENT = 256;

    private final List<TensorInfo> contents;
    private final Map<String, Integer> indexes;
    private final long[] offsets;
    private final long byteSize;
    private final long span;

    /** Takes the list over. */
    Placement(List<TensorInfo> tensors) {
        contents = Collections.unmodifiableList(tensors);
        indexes = HashMap.newHashMap(tensors.size());
        offsets = new long[tensors.size()];
        long sum = 0;
        long end = 0;
        for (int index = 0; index < offsets.length; index++) {
            TensorInfo tensor = tensors.get(index);
            offsets[index] = align(end);
            end = Math.addExact(offsets[index], tensor.layout().byteSize());
            sum += tensor.layout().byteSize();
            indexes.put(tensor.name(), index);
        }
        byteSize = sum;
        span = end;
    }

    static long align(long offset) {
        return Math.multiplyExact(Math.ceilDiv(offset, ALIGNMENT), ALIGNMENT);
    }

    List<TensorInfo> contents() {
        return contents;
    }

    int indexOf(String name) {
        Integer index = indexes.get(name);
        if (index == null) {
            throw Shards.noSuchTensor(name);
        }
        return index;
    }

    long offset(int index) {
        return offsets[index];
    }

    /** The tensors' bytes alone. */
    long byteSize() {
        return byteSize;
    }

    /** The bytes to allocate, with the padding between tensors. */
    long span() {
        return span;
    }

    /** Reads what belongs between two offsets of the allocation. The tensors are those that this was made from. */
    void read(Collection<StoredTensor> tensors, Buffer target, long from, long to, TransferWindow window) {
        long total = 0;
        for (int index = 0; index < offsets.length; index++) {
            total += overlap(index, from, to);
        }
        window.expect(total);
        var reads = new ReadBatcher(window);
        int index = 0;
        for (StoredTensor tensor : tensors) {
            long skipped = Math.max(0, from - offsets[index]);
            reads.add(
                    tensor.file(),
                    tensor.position() + skipped,
                    target,
                    offsets[index] + skipped,
                    overlap(index, from, to));
            index++;
        }
        reads.flush();
        window.awaitAll();
    }

    private long overlap(int index, long from, long to) {
        long end = offsets[index] + contents.get(index).layout().byteSize();
        return Math.max(0, Math.min(end, to) - Math.max(offsets[index], from));
    }
}
