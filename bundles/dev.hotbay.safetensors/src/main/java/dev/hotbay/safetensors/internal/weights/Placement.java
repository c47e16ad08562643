package dev.hotbay.safetensors.internal.weights;

import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.safetensors.internal.shard.Shards;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where each tensor lies in one allocation. It refers to no file, so loaded weights keep none alive. */
public final class Placement {
    /** What DLPack promises its consumers, and GPU kernels rely on. */
    static final long ALIGNMENT = 256;

    private final List<TensorInfo> contents;
    private final long[] offsets;
    private final long byteSize;
    private final long span;

    /** Made when a name is first asked for. Threads that race make the same. */
    private volatile @Nullable Map<String, Integer> indexes;

    /** Takes the list over. */
    public Placement(List<TensorInfo> tensors) {
        contents = Collections.unmodifiableList(tensors);
        offsets = new long[tensors.size()];
        long sum = 0;
        long end = 0;
        for (int index = 0; index < offsets.length; index++) {
            long bytes = tensors.get(index).layout().byteSize();
            offsets[index] = align(end);
            end = Math.addExact(offsets[index], bytes);
            sum += bytes;
        }
        byteSize = sum;
        span = end;
    }

    public static long align(long offset) {
        return Math.multiplyExact(Math.ceilDiv(offset, ALIGNMENT), ALIGNMENT);
    }

    public List<TensorInfo> contents() {
        return contents;
    }

    int indexOf(String name) {
        Map<String, Integer> known = indexes;
        if (known == null) {
            known = HashMap.newHashMap(offsets.length);
            for (int index = 0; index < offsets.length; index++) {
                known.put(contents.get(index).name(), index);
            }
            indexes = known;
        }
        Integer index = known.get(name);
        if (index == null) {
            throw Shards.noSuchTensor(name);
        }
        return index;
    }

    public long offset(int index) {
        return offsets[index];
    }

    /** How many of a tensor's bytes lie between two offsets. */
    public long bytesBetween(int index, long from, long to) {
        long end = offsets[index] + contents.get(index).layout().byteSize();
        return Math.max(0, Math.min(end, to) - Math.max(offsets[index], from));
    }

    /** The tensors' bytes alone. */
    public long byteSize() {
        return byteSize;
    }

    /** The bytes to allocate, with the padding between tensors. */
    public long span() {
        return span;
    }
}
