package dev.hotbay.python.internal;

import dev.hotbay.device.Tensor;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The tensor behind each open {@code hotbay.Tensor}, by the object's address. */
final class TensorObjects {
    private final Map<Long, Tensor> tensors = new ConcurrentHashMap<>();

    /** Takes the tensor over, also when it fails. */
    long wrap(Tensor tensor) {
        long object = CApi.TYPE_GENERIC_ALLOC.call(NativeModule.TENSOR_TYPE, 0);
        if (object == 0) {
            tensor.close();
            throw new Py.Raised();
        }
        tensors.put(object, tensor);
        return object;
    }

    /** Null if the object was closed: by Python, with its scope, or with an earlier session. */
    @Nullable
    Tensor find(long object) {
        Tensor tensor = tensors.get(object);
        return tensor != null && tensor.isOpen() ? tensor : null;
    }

    Tensor get(long object, long errorIfClosed) {
        Tensor tensor = find(object);
        if (tensor == null) {
            throw Py.raise(errorIfClosed, "This tensor is closed.");
        }
        return tensor;
    }

    void close(long object) {
        Tensor tensor = tensors.remove(object);
        if (tensor != null) {
            tensor.close();
        }
    }

    void deallocate(long object) {
        try {
            close(object);
        } finally {
            if (NativeModule.hasWeakReferences(object)) {
                CApi.OBJECT_CLEAR_WEAK_REFS.call(object);
            }
            CApi.OBJECT_FREE.call(object);
            Py.release(NativeModule.TENSOR_TYPE);
        }
    }

    /** Needs no lock. */
    void closeAll() {
        List.copyOf(tensors.keySet()).forEach(this::close);
    }
}
