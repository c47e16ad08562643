package dev.hotbay.python.internal.exchange;

import dev.hotbay.device.Tensor;
import dev.hotbay.python.internal.capi.CApi;
import dev.hotbay.python.internal.capi.Py;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The tensor behind each open {@code hotbay.Tensor}, by the object's address. */
public final class TensorObjects {
    private final Map<Long, Tensor> tensors = new ConcurrentHashMap<>();
    private final long type;

    public TensorObjects(long type) {
        this.type = type;
    }

    boolean isTensor(long object) {
        return Py.typeOf(object) == type;
    }

    /** Takes the tensor over, also when it fails. */
    public long wrap(Tensor tensor) {
        long object = CApi.TYPE_GENERIC_ALLOC.call(type, 0);
        if (object == 0) {
            tensor.close();
            throw new Py.Raised();
        }
        tensors.put(object, tensor);
        return object;
    }

    /** Null if the object was closed: by Python, with its scope, or with an earlier session. */
    public @Nullable Tensor find(long object) {
        Tensor tensor = tensors.get(object);
        return tensor != null && tensor.isOpen() ? tensor : null;
    }

    public Tensor get(long object, long errorIfClosed) {
        Tensor tensor = find(object);
        if (tensor == null) {
            throw Py.raise(errorIfClosed, "This tensor is closed.");
        }
        return tensor;
    }

    public void close(long object) {
        Tensor tensor = tensors.remove(object);
        if (tensor != null) {
            tensor.close();
        }
    }

    public void deallocate(long object) {
        try {
            close(object);
        } finally {
            // The list of weak references follows the header.
            if (Py.word(object + Py.HEADER_BYTES) != 0) {
                CApi.OBJECT_CLEAR_WEAK_REFS.call(object);
            }
            CApi.OBJECT_FREE.call(object);
            Py.release(type);
        }
    }

    /** Needs no lock. */
    public void closeAll() {
        List.copyOf(tensors.keySet()).forEach(this::close);
    }
}
