package dev.hotbay.safetensors.internal.shard;

import dev.hotbay.checkpoint.TensorInfo;

/** A tensor, and where its bytes are. */
public record StoredTensor(TensorInfo info, ShardFile file, long position) {
    public long byteSize() {
        return info.layout().byteSize();
    }
}
