package dev.hotbay.safetensors.internal;

import dev.hotbay.checkpoint.TensorInfo;

/** A tensor, and where its bytes are. */
record StoredTensor(TensorInfo info, ShardFile file, long position) {
    long byteSize() {
        return info.layout().byteSize();
    }
}
