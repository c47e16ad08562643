package dev.hotbay.engine.onnx.internal;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.dlpack.Layout;
import dev.hotbay.engine.onnx.internal.capi.Api;
import dev.hotbay.engine.onnx.internal.capi.Ort;
import dev.hotbay.engine.onnx.internal.capi.TensorTypes;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.model.spi.Operand;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The parallel C arrays of names and {@code OrtValue}s that a run takes. A value that wraps an operand owns no memory,
 * and is kept for as long as each run brings an equal operand. One thread uses it at a time.
 */
final class Values implements AutoCloseable {
    private final Api api;
    private final long memory;
    private final MemorySegment names;
    private final MemorySegment values;
    private final @Nullable Operand[] wrapped;

    /** Holds the strings that the names point to. */
    private final Arena arena = Arena.ofAuto();

    Values(Api api, long memory, List<String> names) {
        this.api = api;
        this.memory = memory;
        this.names = arena.allocate(JAVA_LONG, names.size());
        this.values = arena.allocate(JAVA_LONG, names.size());
        this.wrapped = new Operand[names.size()];
        for (int index = 0; index < wrapped.length; index++) {
            this.names.setAtIndex(
                    JAVA_LONG, index, arena.allocateFrom(names.get(index)).address());
        }
    }

    int count() {
        return wrapped.length;
    }

    long names() {
        return names.address();
    }

    long values() {
        return values.address();
    }

    long name(int index) {
        return names.getAtIndex(JAVA_LONG, index);
    }

    long value(int index) {
        return values.getAtIndex(JAVA_LONG, index);
    }

    /** The operand that the value wraps, unless it is the library's own or there is none. */
    @Nullable
    Operand operand(int index) {
        return wrapped[index];
    }

    /** Has the value wrap an operand, or be null, so that the library makes one. */
    void wrap(int index, @Nullable Operand operand) {
        if (operand != null && operand.equals(wrapped[index])) {
            return;
        }
        release(index);
        if (operand != null) {
            values.setAtIndex(JAVA_LONG, index, create(operand));
            wrapped[index] = operand;
        }
    }

    /** Takes over a value that the library made. */
    void adopt(int index, long value) {
        release(index);
        values.setAtIndex(JAVA_LONG, index, value);
    }

    void release(int index) {
        long value = value(index);
        values.setAtIndex(JAVA_LONG, index, 0);
        wrapped[index] = null;
        api.release(Ort.RELEASE_VALUE, value);
    }

    @Override
    public void close() {
        for (int index = 0; index < wrapped.length; index++) {
            release(index);
        }
    }

    private long create(Operand operand) {
        Layout layout = operand.layout();
        try (Scratch shape = Scratch.take((long) layout.rank() * Long.BYTES)) {
            for (int axis = 0; axis < layout.rank(); axis++) {
                shape.setLong((long) axis * Long.BYTES, layout.size(axis));
            }
            return api.get(
                    Ort.CREATE_TENSOR_WITH_DATA_AS_ORT_VALUE,
                    memory,
                    operand.address(),
                    layout.byteSize(),
                    shape.address(),
                    layout.rank(),
                    TensorTypes.code(layout.dataType(), api));
        }
    }
}
