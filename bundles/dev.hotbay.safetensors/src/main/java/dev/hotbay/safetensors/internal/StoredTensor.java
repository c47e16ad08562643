package dev.hotbay.safetensors.internal;

import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.storage.StorageFile;

/** A tensor, and where its bytes are. */
record StoredTensor(TensorInfo info, StorageFile file, long position) {
    long byteSize() {
        return info.layout().byteSize();
    }
}
